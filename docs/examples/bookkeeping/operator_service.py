"""A stand-in for a remote bookkeeping operator: python operator_service.py [PORT]

POST /runs accepts a bank line and returns an id. GET /operations/ID/status says "running" once,
with HTTP 200, and then gives a proposed entry with the tokens and credits that it used.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# It takes a restaurant for a stationer, and invents an account for insurance.
RULES = {
    "POWER": "Utilities",
    "WATER": "Utilities",
    "PAPER": "Office supplies",
    "PAYOUT": "Sales",
    "RAIL": "Travel",
    "TAXI": "Travel",
    "RENT": "Rent",
    "INSURANCE": "Insurance",
}
jobs: dict[str, list[dict[str, object]]] = {}


class Operator(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        task = json.loads(self.rfile.read(int(self.headers["content-length"])))
        account = next(
            (name for word, name in RULES.items() if word in task["description"]), "open"
        )
        result = {
            "account": account,
            "tokens": {"input": 900, "output": 60},
            "credits": 3,
            "stop": "end_turn",
        }
        job_id = f"op-{id(result):x}"
        jobs[job_id] = [{"status": "running"}, {"status": "completed", "result": result}]
        self.reply(202, {"operation_id": job_id})

    def do_GET(self) -> None:
        states = jobs[self.path.split("/")[2]]
        self.reply(200, states.pop(0) if len(states) > 1 else states[0])

    def reply(self, status: int, body: object) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


if __name__ == "__main__":
    port = int(sys.argv[1]) if len(sys.argv) > 1 else 8765
    server = ThreadingHTTPServer(("127.0.0.1", port), Operator)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
