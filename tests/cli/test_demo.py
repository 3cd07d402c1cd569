from kerasocr.data_gen import demo


def test_the_demo_reads_most_of_what_it_drew(cli, tmp_path):
    status, out, _ = cli("demo", "-o", viewer := tmp_path / "demo.html")
    assert status == 0 and str(viewer) in out
    page = viewer.read_text("utf-8")
    assert "To try your own" in page
    for texts in (demo.TOWNS, demo.LETTER):
        assert sum(text in page for text in texts) >= 0.75 * len(texts)
