def test_many_classes_get_a_short_table_and_a_list_of_confusions(intent, model):
    def reply(text):
        number = int(text.split()[2])
        return f"c{number % 30}" if "careful" in text and number % 7 else f"c{(number + 1) % 30}"

    intent.data({**row, "label": f"c{n % 30}"} for n, row in enumerate(intent.rows))
    intent.commit("Use thirty classes")
    model.reply = reply
    intent.climb("careful").ok()
    review = intent.ratchet("review").ok().text
    assert "more, none of them worse" in review
    assert "The commonest confusions (holdout)" in review
