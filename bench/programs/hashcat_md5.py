"""hashcat: MD5 by brute force, timed for a billion tries. It has no code of its own for CPUs."""

import hashlib
import json
import sys

import harness

PASSWORD = "vecto"


def attack(password: str, *options: str) -> list[str]:
    digest, mask = hashlib.md5(password.encode()).hexdigest(), "?l" * len(password)
    fixed = "hashcat -m 0 -a 3 -O -D 1 --force --quiet --potfile-disable --restore-disable"
    # It ends with 4 when its time is up.
    said = harness.output_of([*fixed.split(), *options, digest, mask], good=(0, 4))
    return said.decode().splitlines()


if not harness.USES_OPENCL:
    sys.exit()
found: list[str] = []
first = harness.timed(lambda: found.extend(attack(PASSWORD)))
assert any(line.endswith(f":{PASSWORD}") for line in found), f"hashcat said {found}"
running = 0.0
if harness.KEEPS_RUNNING:
    lines = attack("NOTINMASKS", "--runtime=6", "--status", "--status-timer=1", "--status-json")
    states = [json.loads(line) for line in lines if line.startswith("{")]
    running = harness.later_half([1e9 / max(state["devices"][0]["speed"], 1) for state in states])
harness.report(first, running, [])
