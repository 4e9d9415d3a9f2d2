"""MLflow's server, as `skxai ui` runs it through the entry point ``mlflow.app``.

The UI forgets the columns of a shared link on Back and on reload. It keeps only the view that is in
the browser's storage, so the first page puts each experiment's table there. It does so once for
each version of a table, and the user's later changes stay.
"""

import json
import os
from pathlib import Path
from typing import Any

import mlflow

from skxai.tracking._overview import saved_view

_SCRIPT = """<script>
for (const [id, [created, view]] of Object.entries(VIEWS)) {
  const key = `MLflowLocalStorage-1.1-ExperimentPage-["${id}"]-ReactComponentState`;
  const version = JSON.stringify([created, view]);
  if (localStorage.getItem(`skxai-view-${id}`) === version) continue;
  localStorage.setItem(`skxai-view-${id}`, version);
  localStorage.setItem(key, JSON.stringify(view));
}
// The assistant's panel would open by itself, and push the figures off a laptop's screen.
localStorage.setItem("mlflow.assistant.fab.autoOpenedOnFirstLoad_v1", "true");
</script>"""


def create_app() -> Any:
    """Return MLflow's application, with a first page that prepares the tables."""
    from mlflow import server
    from mlflow.server.fastapi_app import app
    from starlette.responses import HTMLResponse
    from starlette.routing import Route

    def first_page(_: Any) -> HTMLResponse:
        client = mlflow.MlflowClient(os.environ["MLFLOW_BACKEND_STORE_URI"])
        views = {
            experiment.experiment_id: [experiment.creation_time, view]
            for experiment in client.search_experiments()
            if (view := saved_view(experiment))
        }
        script = _SCRIPT.replace("VIEWS", json.dumps(views).replace("<", "\\u003c"))
        page = Path(server.app.static_folder, "index.html").read_text(encoding="utf-8")
        return HTMLResponse(page.replace("<head>", f"<head>{script}", 1))

    app.router.routes.insert(0, Route("/", first_page))
    return app
