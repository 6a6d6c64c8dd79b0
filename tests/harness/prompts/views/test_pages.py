from browser import MARKUP, assert_inert, browse, visible


def test_the_pages_show_a_prompts_whole_error_and_nothing_of_a_refused_look(intent):
    assert intent.climb("skill=80 holdout=60").reasons == {"not-proven"}
    proof = intent.climb(f"{MARKUP} skill=95").ok().json["prompt"]["proof"]
    intent.ratchet("review", "--html", review := intent.outside / "review.html").ok()
    intent.approve()
    intent.ratchet("report", "--html", report := intent.outside / "report.html").ok()
    pages = [browse(review), browse(report)]
    for dom in pages:
        assert_inert(dom)
        for expected in (f"p = {proof['p']:.2g}", "95% interval", "By class, on the holdout", "Confusion", "billing"):
            assert expected in visible(dom)
    review, report = map(visible, pages)
    assert (MARKUP in review, "Fixed, on train" in review, " asks w" in review) == (True, True, True)
    assert (report.count("On the holdout"), "its figures stay sealed" in report, " asks w" in report) == (
        1,
        True,
        False,
    )


def test_the_pages_hold_their_figures_without_a_script(climbed):
    page = climbed.outside / "page.html"
    climbed.ratchet("review", "--html", page).ok()
    for part in ("exact McNemar", "By class, on the holdout", "Fixed, on train", "from the cache"):
        assert part in page.read_text()
    climbed.approve()
    climbed.ratchet("report", "--html", page).ok()
    assert "Proven changes to prompts" in page.read_text()
