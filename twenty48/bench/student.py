"""One move of the shipped student, against the published transformer."""

from twenty48.bench.rows import BenchSettings, Row, planned_config
from twenty48.evaluation.latency import move_latency
from twenty48.evaluation.loading import load_agent
from twenty48.learners.distill.agent import StudentAgent
from twenty48.learners.distill.settings import DistillRun, StudentSpec
from twenty48.learners.distill.student import as_student
from twenty48.runs.runner import use_machine


def measure(settings: BenchSettings) -> list[Row]:
    threads = settings.thread_count
    config = planned_config(["+exp=reflex"], threads)
    assert isinstance(config, DistillRun)
    use_machine(config, threads)
    spec = StudentSpec(network=config.network, canonical=False)
    transformer = as_student(spec, config.network.build()).eval()  # its weights do not matter
    ours, published = (
        1 / move_latency(agent) for agent in (load_agent("student"), StudentAgent(transformer))
    )
    return [Row("Student at batch 1, features included", ours, "moves/s", published, "14.5M transformer")]
