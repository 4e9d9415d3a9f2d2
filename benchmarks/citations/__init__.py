"""How well `cite` finds the sources of an answer. See docs/benchmarks.md."""
