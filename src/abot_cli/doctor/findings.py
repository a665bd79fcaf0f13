"""The result of one check, and the report of all."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """`absent` is for what only some commands need. Only a `failure` sets the exit status."""

    status: Literal["ok", "absent", "warning", "failure"]
    subject: str
    message: str
    fix: str = ""


ok = partial(Finding, "ok")
absent = partial(Finding, "absent")
warning = partial(Finding, "warning")
failure = partial(Finding, "failure")


def report(findings: Sequence[Finding], as_json: bool) -> bool:
    """Print the findings. True if none is a failure."""
    counts = Counter(finding.status for finding in findings)
    failures, warnings = counts["failure"], counts["warning"]
    if as_json:
        checks = [asdict(finding) for finding in findings]
        print(json.dumps({"failures": failures, "warnings": warnings, "checks": checks}))
    else:
        for finding in findings:
            status = "FAILURE" if finding.status == "failure" else finding.status
            print(f"{status:8}{_printable(f'{finding.subject}: {finding.message}')}")
            if finding.fix:
                print(f"{'':10}{_printable(finding.fix)}")
        print(f"Failures: {failures}. Warnings: {warnings}.")
    return not failures


def _printable(text: str) -> str:
    """Names come from the network, and must not steer the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)
