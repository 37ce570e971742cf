from trainrender.cli.main import run

run()
