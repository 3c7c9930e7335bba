"""How the streams of one worker share its core."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from phonograde_common.batches import MAX_BATCH_WORDS
from phonograde_common.errors import InputError
from phonograde_grader.grader import Grader
from phonograde_protos.v1.assessment_pb2 import Hypothesis, WordHypotheses
from phonograde_protos.v1.grader_pb2 import GradeBatchResponse, GradeRequest
from phonograde_protos.v1.recognizer_pb2 import AssessResponse
from phonograde_recognizer.rounds import FILES_IN_A_ROUND, Job, Rounds
from phonograde_recognizer.steps import STAGE_END, Grading
from tests.operations import PATIENCE, eventually


class CountingGrader(Grader):
    def __init__(self):
        super().__init__()
        self.batches, self.answering = [], threading.Event()
        self.answering.set()

    def grade_batch(self, batch):
        self.batches.append(len(batch.requests))
        self.answering.wait(PATIENCE)
        return super().grade_batch(batch)


def grades(*indexes, strictness=0.5):
    for index in indexes:
        word = WordHypotheses(index=index, nbest=[Hypothesis(probability=1)])
        yield STAGE_END
        yield (grading := Grading([GradeRequest(grader="rules", word=word, strictness=strictness)]))
        yield AssessResponse(word=grading.responses[0].word)


def job(work, due=0, live=True):
    return Job(work, due, live, start_by=0)


def indexes(future):
    return [response.word.index for response in future.result(PATIENCE)]


@pytest.fixture
def rounds():
    return Rounds(CountingGrader())


@pytest.fixture
def together(rounds):
    """Starts jobs, in order, while a round is running, so that all of them wait for the next."""

    def start(jobs):
        running, joined = threading.Event(), threading.Event()

        def occupy():
            running.set()
            joined.wait(PATIENCE)
            yield STAGE_END

        threads.submit(rounds.do, job(occupy()))
        running.wait(PATIENCE)
        futures = [threads.submit(rounds.do, jobs[0])]
        eventually(lambda: rounds.waiting)
        futures += [threads.submit(rounds.do, each) for each in jobs[1:]]
        eventually(lambda: len(rounds.waiting) == len(jobs))
        joined.set()
        return futures

    with ThreadPoolExecutor(2 * MAX_BATCH_WORDS) as threads:
        yield start


def test_a_round_goes_stage_by_stage_and_leaves_most_files_for_the_next(together):
    order = []

    def stages(name):
        order.append((name, "first"))
        yield STAGE_END
        order.append((name, "second"))

    files = [100 + n for n in range(FILES_IN_A_ROUND + 2)]
    jobs = [job(stages(due), due, live=due < 100) for due in (*files, 3, 1, 2)]
    assert list(map(indexes, together(jobs))) == [[]] * len(jobs)
    assert order == [
        (due, stage)
        for dues in ([1, 2, 3, *files[:-2]], files[-2:])
        for stage in ("first", "second")
        for due in dues
    ]


def test_words_share_calls_to_the_grader_within_its_limit(together, rounds):
    wanted = [[70, 71], [80, 81, 82]] + [[n] for n in range(MAX_BATCH_WORDS)]
    assert (
        list(map(indexes, together([job(grades(*each), due) for due, each in enumerate(wanted)])))
        == wanted
    )
    assert rounds.grader.batches == [MAX_BATCH_WORDS, 2]


def test_a_stream_gets_its_own_error_and_no_other(together):
    def broken():
        yield STAGE_END
        raise ZeroDivisionError

    works = grades(1, 2), grades(3, strictness=2), broken(), grades(4)
    first, refused, failed, last = together(list(map(job, works)))
    assert (indexes(first), indexes(last)) == ([1, 2], [4])
    assert isinstance(refused.exception(), InputError)
    assert isinstance(failed.exception(), ZeroDivisionError)


def test_a_batch_that_comes_back_short_loses_no_word(together, rounds):
    rounds.grader.grade_batch = lambda _: GradeBatchResponse(responses=[{}])
    assert list(map(indexes, together([job(grades(1)), job(grades(2))]))) == [[1], [2]]


def test_a_slow_grader_delays_only_those_who_wait_for_it(together, rounds):
    rounds.grader.answering.clear()
    silent, *asking = together([job(grades()), job(grades(1)), job(grades(2))])
    assert indexes(silent) == []
    assert rounds.do(job(iter([AssessResponse()]))) == [AssessResponse()]
    assert not any(future.done() for future in asking)
    rounds.grader.answering.set()
    assert list(map(indexes, asking)) == [[1], [2]]


def test_any_mix_of_streams_gets_its_own_grades(rounds):
    def stream(seed):
        rng = random.Random(seed)
        for _ in range(40):
            wanted = rng.sample(range(1000), rng.randrange(3))
            start_by = time.monotonic() + rng.choice((0, 0.002))
            each = Job(grades(*wanted), rng.random(), seed % 3 == 0, start_by)
            assert [response.word.index for response in rounds.do(each)] == wanted

    with ThreadPoolExecutor(24) as threads:
        list(threads.map(stream, range(24), timeout=PATIENCE))
    assert not rounds.waiting
    assert not rounds.busy
