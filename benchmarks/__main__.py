"""Print the table of figures. Arguments keep only the rows whose key starts with one of them."""

import sys
from functools import partial

from benchmarks import (
    audit_speed,
    auto_speed,
    large_jobs,
    linear_speed,
    ratios,
    scale,
    transformer_speed,
)

BENCHMARKS = {
    "cnn-ei": ratios.cnn_ei,
    "svm-ei": ratios.svm_ei,
    "svm-bigrams": ratios.svm_bigrams,
    "linear": linear_speed.pipelines,
    "svm-lrp": ratios.svm_lrp,
    "cnn-lrp": ratios.cnn_lrp,
    "lstm-ei": ratios.lstm_ei,
    "epi": ratios.epi,
    "cnn-training": ratios.cnn_training,
    **{
        f"scale-{name}": partial(scale.long_documents, name)
        for name in ("cnn", "svm", "plain_svm", "lstm")
    },
    "scale-corpus": scale.large_corpus,
    "jobs-command": large_jobs.command,
    "jobs-dask": large_jobs.dask,
    "jobs-cost": large_jobs.costs,
    "transformer-lrp": transformer_speed.lrp,
    "transformer-peers": transformer_speed.other_lrp,
    "transformer-guided": transformer_speed.guided,
    "transformer-phrases": transformer_speed.guided_phrases,
    "transformer-prompt": transformer_speed.prompt,
    "transformer-memory": transformer_speed.memory,
    "auto-lime": auto_speed.beside_lime,
    "auto-distilbert": auto_speed.on_distilbert,
    "gradients": auto_speed.integrated_gradients,
    "audit-shortcuts": audit_speed.shortcuts,
    "audit-check": audit_speed.check,
    "release-report": audit_speed.report_beside_release,
    "release-run": audit_speed.run_beside_release,
    "audit-report": audit_speed.transformer_report,
}

if __name__ == "__main__":
    print("| Work | skxai | Beside | Figure | Target | Met |\n|---|---|---|---|---|---|")
    for key, benchmark in BENCHMARKS.items():
        if key.startswith(tuple(sys.argv[1:]) or ""):
            for *cells, is_met in benchmark():
                print("|", " | ".join([*cells, "yes" if is_met else "**no**"]), "|", flush=True)
