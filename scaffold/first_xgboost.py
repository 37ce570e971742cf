"""Fit a line with XGBoost's trees. Each process has data of its own, and together they find the slope 3."""

import os
import sys

try:
    import numpy
    import xgboost
    from xgboost.tracker import RabitTracker
except ModuleNotFoundError as error:
    sys.exit(f"{error}. On this machine the job's image is not used, so run: pip install xgboost")

host, port = os.environ["DMLC_TRACKER_URI"], int(os.environ["DMLC_TRACKER_PORT"])
rank, size = int(os.environ["DMLC_TASK_ID"]), int(os.environ["DMLC_NUM_WORKER"])
if rank == 0:
    # A pod's name may not resolve yet as it starts, so in a cluster the tracker listens on every address.
    address = "0.0.0.0" if "KUBERNETES_SERVICE_HOST" in os.environ else "127.0.0.1"
    tracker = RabitTracker(size, host_ip=address, port=port, sortby="task")
    tracker.start()

with xgboost.collective.CommunicatorContext(
    dmlc_tracker_uri=host, dmlc_tracker_port=port, dmlc_task_id=str(rank), dmlc_retry=10
):
    x = numpy.random.default_rng(rank).uniform(-1, 1, (1000, 1))
    model = xgboost.train({"nthread": 1}, xgboost.DMatrix(x, label=3 * x), num_boost_round=30)
    low, high = model.predict(xgboost.DMatrix([[-0.5], [0.5]]))
    print(f"rank {rank} of {size} found the slope {high - low:.1f}")

if rank == 0:
    tracker.wait_for()
