"""Starting and stopping MLflow's server."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from http.client import HTTPConnection
from importlib.metadata import entry_points

from skxai._cli.output import say
from skxai._cli.serving.ports import FIRST_UI_PORT, HOST, listen
from skxai.tracking._internal import latest_experiment, open_store, runs_page


def serve(store: str | None, port: int | None) -> None:
    """Run the UI until Ctrl-C."""
    uri, folder = open_store(store)
    if folder is not None and not (folder / "mlflow.db").exists():
        raise FileNotFoundError(
            f"There is no store in {folder}. Make one with `skxai demo` or `skxai run FILE`, or "
            "name its folder with --store."
        )
    is_remote = uri.startswith(("http:", "https:"))
    is_prepared = not is_remote and bool(entry_points(group="mlflow.app", name="skxai"))
    page = runs_page(uri, latest_experiment(uri), is_prepared=is_prepared)
    if is_remote:
        say(f"The tracking server has its own UI: {uri.rstrip('/')}{page}")
        return

    with listen(port, FIRST_UI_PORT) as listener:
        port = int(listener.getsockname()[1])
    command = [sys.executable, "-m", "mlflow", "server"]
    # With one worker and no job runners, the server has two processes instead of a dozen.
    command += ["--host", HOST, "--port", str(port), "--workers", "1"]
    command += ["--app-name", "skxai"] if is_prepared else []
    environment = {**os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    # Paths go through the environment: on Windows, click expands % and ? in arguments.
    environment["MLFLOW_BACKEND_STORE_URI"] = uri
    if folder is not None:  # for experiments that are created in the UI
        environment["MLFLOW_DEFAULT_ARTIFACT_ROOT"] = folder.as_uri()
    say("Starting the MLflow UI...")
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        server = subprocess.Popen(
            command, env=environment, stdout=log, stderr=log, start_new_session=True
        )
        try:
            # In a session of its own, the server would outlive a terminal that is closed.
            if hasattr(signal, "SIGHUP"):
                signal.signal(signal.SIGHUP, signal.default_int_handler)
            while server.poll() is None and not _is_serving(port):
                time.sleep(0.2)
            if server.poll() is None:
                say(f"http://{HOST}:{port}{page}", "bold")
                say("Press Ctrl-C to stop.")
            # On Windows, Ctrl-C interrupts a sleep but not Popen.wait.
            while server.poll() is None:
                time.sleep(0.2)
        except KeyboardInterrupt:
            return
        finally:
            _stop(server)
        log.seek(0)
        raise OSError(f"The MLflow server stopped. It said:\n{log.read()[-2000:]}")


def _is_serving(port: int) -> bool:
    connection = HTTPConnection(HOST, port, timeout=2)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


def _stop(server: subprocess.Popen[bytes]) -> None:
    """End the server with its worker, which it would leave behind."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(server.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)
    server.wait()
