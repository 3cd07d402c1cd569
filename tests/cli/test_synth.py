import pytest


def test_synth_gives_the_same_data_with_any_number_of_workers(cli, tmp_path):
    def contents(workers):
        folder = tmp_path / str(workers)
        assert (
            cli("synth", "map-words", "-n", 230, "-o", folder, "--seed", 5, "--workers", workers)[0]
            == 0
        )
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}

    alone = contents(0)
    assert len(alone) == 232
    assert contents(2) == alone


@pytest.mark.parametrize(
    ("kind", "model"), [("map-sheets", "maps"), ("handwriting-pages", "handwriting")]
)
def test_generated_scenes_are_found_again(cli, tmp_path, kind, model):
    cli("synth", kind, "-n", 4, "-o", tmp_path, "--workers", 0)
    status, out, _ = cli("eval", tmp_path / "words.json", "--model", model)
    assert status == 0
    assert float(out.splitlines()[-1].split()[2].rstrip("%")) > 75
