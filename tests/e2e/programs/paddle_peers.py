"""What the parameter-server rendezvous told this process."""

import os

servers, trainers = (os.environ[name] for name in ("PADDLE_PSERVERS_IP_PORT_LIST", "PADDLE_TRAINER_ENDPOINTS"))
hosts = [",".join(sorted({entry.partition(":")[0] for entry in entries.split(",")})) for entries in (servers, trainers)]
print(f"PEERS servers={hosts[0]} trainers={hosts[1]}", flush=True)
