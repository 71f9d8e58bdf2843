from tests.support.kills import run_kill_trials


def test_kill_9_loses_no_row_and_doubles_none(tmp_path):
    assert set(+run_kill_trials(tmp_path, 6)) == {"add", "run", "compact"}
