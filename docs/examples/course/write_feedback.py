import json
from pathlib import Path

for line in Path("reports.jsonl").read_text().splitlines():
    report = json.loads(line)
    submission, _, _ = report["target"].rpartition(":")
    Path(f"{submission}.txt").write_text(report["text"], encoding="utf-8")
