"""The CPUs and memory that this process may use. psutil knows all but a container's share."""

import functools
import math
import os
from pathlib import Path

import psutil


def _container_numbers(*choices: list[str]) -> list[int]:
    """From the first of these sets of cgroup files that exists; none if there is no limit."""
    for names in choices:
        paths = [Path("/sys/fs/cgroup", name) for name in names]
        if paths[0].exists():
            fields = " ".join(path.read_text() for path in paths).split()
            return list(map(int, fields)) if fields[0].isdigit() else []
    return []


@functools.cache
def _cpu_quota() -> float:
    found = _container_numbers(["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])
    return math.ceil(found[0] / found[1]) if found else math.inf


@functools.lru_cache(1)
def _process(process_id: int) -> psutil.Process:
    return psutil.Process(process_id)


def usable_cpus() -> int:
    process = _process(os.getpid())
    allowed = (
        len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
    )
    return int(min(allowed or 1, _cpu_quota()))


def require_memory(n_bytes: int, subject: str, remedy: str) -> None:
    limits = _container_numbers(["memory.max"], ["memory/memory.limit_in_bytes"])
    limits.append(psutil.virtual_memory().total)
    if hasattr(psutil, "RLIMIT_AS"):
        limits.append(_process(os.getpid()).rlimit(psutil.RLIMIT_AS)[0])
    if n_bytes > (limit := min(limit for limit in limits if limit > 0)):
        raise MemoryError(
            f"{subject} needs {n_bytes / 1e9:,.1f} GB, and this process may use "
            f"{limit / 1e9:,.1f} GB; {remedy}"
        )


@functools.cache
def undo_default_binding() -> None:
    """Open MPI binds each rank to one core or socket unasked. Take a share of the machine."""
    marker = "OMPI_COMM_WORLD_LOCAL_RANK"
    is_chosen = any(name.endswith(("binding_policy", "hwloc_base_cpu_set")) for name in os.environ)
    if marker not in os.environ or is_chosen or not hasattr(psutil.Process, "cpu_affinity"):
        return
    me = _process(os.getpid())
    launcher = next((parent for parent in me.parents() if marker not in parent.environ()), me)
    cpus, n_ranks = launcher.cpu_affinity(), int(os.environ["OMPI_COMM_WORLD_LOCAL_SIZE"])
    start, stop = ((int(os.environ[marker]) + i) * len(cpus) // n_ranks for i in (0, 1))
    if stop - start > len(me.cpu_affinity()):
        me.cpu_affinity(cpus[start:stop])
