from ratchet.cli.demo import companies


def test_verify_finds_the_file_of_a_source_that_has_been_retired(space):
    (file := space.outside / "beta.csv").write_text(companies.delivery(seed=3))
    space.onboard('[fields.id]\ncolumn = "Attribute_1"\nnormalizer = "text"\n', "beta", file)
    space.propose("retire", "beta").ok()
    space.approve("--waive", "beta.*", "--reason", "The contract ended")
    space.ratchet("verify").ok()
    file.unlink()
    assert "is missing or has changed" in space.ratchet("verify").text
