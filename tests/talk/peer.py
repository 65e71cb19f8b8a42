"""An instance on the far side of a ping-pong folder, which shares no code with Pact.

peer.py DIR send JSON [STYLE]   writes one message, with these fields over the defaults
peer.py DIR burst NAME TO N     writes N pings, numbered in their subjects
peer.py DIR read NAME           checks the files that NAME wrote, and prints them in order
"""

import json
import re
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

Message = dict[str, Any]

STAMP = "%Y-%m-%dT%H%M%SZ"
REQUIRED: dict[str, type] = {
    "from": str,
    "to": str,
    "ts": str,
    "round": str,
    "type": str,
    "subject": str,
    "body": str,
    "decisions": dict,
    "questions_for_other": list,
    "tokens_spent_estimate": int,
    "context_pct": int,
    "compact_signal": bool,
    "priority": str,
}
NEWER: Message = {
    "actual_consumption_rate_tok_per_h": 9000,
    "token_limit_5h": 200000,
    "token_used_5h": 50000,
    "emergency_broadcast": False,
    "emergency_subject": None,
}


def send(folder: Path, fields: Message, style: str, when: datetime) -> str:
    """Write a message in a style: plain, windows (BOM and CRLF), old, or half (cut off)."""
    message: Message = {
        "from": "atlas",
        "to": "claude",
        "round": "R145",
        "type": "ping",
        "subject": "Which port?",
        "body": "Für den Dienst:\nwhich port?",
        "in_reply_to": None,
        "decisions": {},
        "questions_for_other": [],
        "tokens_spent_estimate": 1200,
        "context_pct": 40,
        "compact_signal": False,
        "priority": "P2",
    }
    message |= ({} if style == "old" else NEWER) | fields
    while True:
        message["ts"] = when.strftime(STAMP)
        path = folder / f"{message['from']}_to_{message['to']}_{message['ts']}.json"
        if not path.exists():
            break
        when += timedelta(seconds=1)
    if style == "windows":
        message["body"] = message["body"].replace("\n", "\r\n")
    text = json.dumps(message, indent=2, ensure_ascii=False)
    if style == "half":
        path.write_text(text[: len(text) // 2], encoding="utf-8")
        (folder.parent / "whole").write_text(text, encoding="utf-8")
        return path.name
    draft = folder / f".{path.name}.tmp"
    encoding, newline = ("utf-8-sig", "\r\n") if style == "windows" else ("utf-8", "\n")
    draft.write_text(text, encoding=encoding, newline=newline)
    draft.rename(path)
    return path.name


def read(folder: Path, name: str) -> list[Message]:
    """Return the messages from one sender, each of which must be as the format requires."""
    messages = []
    for path in sorted(folder.glob(f"{name}_to_*.json")):
        message = json.loads(path.read_text(encoding="utf-8"))
        for key, kind in REQUIRED.items():
            assert isinstance(message[key], kind), (path.name, key)
        assert NEWER.keys() <= message.keys(), path.name
        assert path.name == f"{message['from']}_to_{message['to']}_{message['ts']}.json"
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d{6}Z", message["ts"]), path.name
        assert re.fullmatch(r"R\d+", message["round"]), path.name
        assert re.fullmatch(r"P[0-3]", message["priority"]), path.name
        assert 0 <= message["context_pct"] <= 100, path.name
        if message["type"] == "ping":
            assert message["in_reply_to"] is None, path.name
        else:
            ending = rf"### Budget state\n.*\n## PLAN STATUS — {name.upper()}\n[^#]*\Z"
            assert re.search(ending, message["body"], re.DOTALL), path.name
        messages.append(message | {"file": path.name})
    return messages


def main() -> None:
    """Run one command."""
    folder, now = Path(sys.argv[1]), datetime.now(UTC)
    match sys.argv[2:]:
        case ["send", fields, style]:
            print(send(folder, json.loads(fields), style, now), end="")
        case ["burst", name, to, count]:
            for n in range(int(count)):
                numbered = {"from": name, "to": to, "subject": str(n), "round": f"R{n}"}
                send(folder, numbered, "plain", now + timedelta(seconds=n))
        case ["read", name]:
            print(json.dumps(read(folder, name)))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
