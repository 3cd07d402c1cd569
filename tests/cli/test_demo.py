def test_demo_writes_a_viewer(cli, tmp_path):
    status, out, _ = cli("demo", "-o", viewer := tmp_path / "demo.html")
    assert status == 0
    assert out.splitlines()[1].split()[0] in viewer.read_text()
