"""Reads a TrainJob's variables, or else an XGBoostJob's."""

import socket
from os import environ as env

import numpy
from xgboost import collective
from xgboost.tracker import RabitTracker

names = ("DMLC_TRACKER_URI", "DMLC_TRACKER_PORT", "DMLC_TASK_ID", "DMLC_NUM_WORKER")
host, port, task, workers = (
    env[name] for name in (names if names[0] in env else ("MASTER_ADDR", "MASTER_PORT", "RANK", "WORLD_SIZE"))
)
if task == "0":
    tracker = RabitTracker(int(workers), host_ip="0.0.0.0", port=int(port), sortby="task")
    tracker.start()
with collective.CommunicatorContext(
    dmlc_tracker_uri=host, dmlc_tracker_port=int(port), dmlc_task_id=task, dmlc_retry=10
):
    total = collective.allreduce(numpy.array([collective.get_rank() + 1]), collective.Op.SUM)[0]
    print(f"RESULT rank={collective.get_rank()} sum={total} host={socket.gethostname()}", flush=True)
if task == "0":
    tracker.wait_for(60)
