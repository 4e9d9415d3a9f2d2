"""The estimate of a long job, and what is kept of one that stops."""

import os
import re
import signal
import time
import warnings

import pytest

from skxai import CounterfactualExplainer, EIExplainer, FunctionTextModel
from skxai._cli.errors import with_flags
from skxai._cli.explaining.command import explain
from skxai._explainers import progress
from tests import zoo

CLASSES = ["negative", "positive"]


@pytest.fixture
def timed(monkeypatch):
    """Make a model that advances a false clock."""
    clock = [0.0]
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))

    def run(method, X, per_call, per_text, function=zoo.count_praise, **settings):
        def predict(texts):
            clock[0] += per_call + per_text * len(texts)
            return function(texts)

        explainer = method(FunctionTextModel(predict, classes=CLASSES, **settings)).fit(X)
        clock[0] = 0
        with warnings.catch_warnings(record=True, action="always") as caught:
            explainer.explain(X)
        return clock[0], [one.message for one in caught if "will take" in str(one.message)]

    return run


def seconds_in(warning):
    amount, unit = re.search(r"about (\d+) (\w+)", str(warning)).groups()
    return int(amount) * {"seconds": 1, "minutes": 60, "hours": 3600}[unit]


@pytest.mark.parametrize("batch_size", [None, 32])
@pytest.mark.parametrize(("per_call", "per_text"), [(2.5, 0), (2.5, 0.003), (0, 0.1), (1, 0.1)])
def test_the_estimate_is_within_a_factor_of_two(timed, per_call, per_text, batch_size):
    seconds, said = timed(EIExplainer, zoo.X[:30], per_call, per_text, batch_size=batch_size)
    assert said or seconds < 120
    assert all(seconds / 2 <= seconds_in(warning) <= 2 * seconds for warning in said)


@pytest.mark.parametrize("per_text", [0.005, 0.03, 0.1])
def test_the_estimate_for_counterfactuals_that_come_quickly(timed, per_text):
    X = [f"{index} good" + " and so on" * 30 for index in range(30)]
    seconds, said = timed(CounterfactualExplainer, X, 0, per_text)
    assert said or seconds < 120
    assert all(seconds / 2 <= seconds_in(warning) <= 2 * seconds for warning in said)


def test_the_command_line_advises_only_its_own_flags(timed):
    X = [f"{index} good" + " and so on" * 30 for index in range(30)]
    _, [guided] = timed(lambda model: CounterfactualExplainer(model, search="guided"), X, 0, 1)
    _, [exhaustive] = timed(CounterfactualExplainer, X, 0, 1)
    assert "lower max_words, or explain fewer" in str(guided)
    with explain.make_context("explain", ["model", "text"]):
        assert with_flags(guided).endswith("To speed it up, explain fewer or shorter documents.")
        assert "use --search guided, or explain fewer" in with_flags(exhaustive)


def test_an_error_that_passes_on_a_second_try_is_warned_of():
    failures = []

    def flaky(texts):
        if failures:
            raise failures.pop()
        return zoo.count_praise(texts)

    explainer = EIExplainer(FunctionTextModel(flaky, classes=CLASSES)).fit(zoo.X)
    expected = explainer.explain(zoo.X[:3])
    failures.append(TimeoutError("no answer"))
    with pytest.warns(UserWarning, match=r"failed \(TimeoutError: no answer\).* twice"):
        assert explainer.explain(zoo.X[:3]) == expected


@pytest.mark.slow
def test_ctrl_c_keeps_what_the_workers_have_finished(request):
    # A job that a shell starts in the background ignores Ctrl-C.
    parent, before = os.getpid(), signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def predict(texts):
        if any("stop" in text for text in texts):
            time.sleep(3)  # until the other worker has started too
            os.kill(parent, signal.SIGINT)
            time.sleep(60)
        time.sleep(0.6)
        return [float("good" in text) for text in texts]

    X = [f"good {index}" for index in range(300)] + ["stop"]
    explainer = EIExplainer(FunctionTextModel(predict), n_jobs=2).fit(X[:2])
    with pytest.raises(KeyboardInterrupt) as caught:
        explainer.explain(X)
    kept = [why.text for why in caught.value.explanations]
    assert len(kept) >= 50
    assert kept == X[: len(kept)]
