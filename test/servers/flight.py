"""Arrow's own Flight server, answering as a Doris FE and BE do. It prints what it is asked, a JSON value a line."""
import base64, datetime, decimal, json, sys, time
import pyarrow as pa
import pyarrow.flight as flight

fe_port, be_port, password = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
QUERY = b"type.googleapis.com/arrow.flight.protocol.sql.CommandStatementQuery"
moment = datetime.datetime(2025, 1, 2, 3, 4, 5, 6)

TABLES = {
    "customers": pa.table({"id": [1, 2], "name": ["Ada", "Bo"], "email": ["ada@example.com", None]}),
    "kinds": pa.table({
        "big": pa.array([9007199254740993]),
        "money": pa.array([decimal.Decimal("-0.10")], pa.decimal128(38, 2)),
        "ratio": pa.array([0.1], pa.float32()),
        "day": pa.array([moment.date()]),
        "local": pa.array([moment], pa.timestamp("us")),
        "zoned": pa.array([moment], pa.timestamp("us", "Asia/Shanghai")),
        "offset": pa.array([moment.replace(microsecond=0)], pa.timestamp("s", "-03:30")),
        "flag": [True],
        "bytes": [b"\x00\xff"],
        "list": [[1, None, 9007199254740993]],
        "map": pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int32())),
        "struct": [{"x": "größe"}],
        "label": pa.array(["red"]).dictionary_encode(),
    }),
}


def log(**event):
    print(json.dumps(event), flush=True)


def field(message, number):
    """One length-delimited field of a protobuf message that has no other kind."""
    at = 0
    while at < len(message):
        tag, length, shift = message[at], 0, 0
        while True:
            at += 1
            length, shift = length | (message[at] & 127) << shift, shift + 7
            if message[at] < 128:
                break
        at += 1 + length
        if tag >> 3 == number:
            return message[at - length:at]


class Token(flight.ServerMiddleware):
    def sending_headers(self):
        return {"authorization": "Bearer token-1"}


class Tokens(flight.ServerMiddlewareFactory):
    def start_call(self, info, headers):
        given = headers.get("authorization", [""])[0]
        account = base64.b64encode(f"reader:{password}".encode()).decode()
        if info.method == flight.FlightMethod.HANDSHAKE and given == f"Basic {account}":
            log(signed_in=True)
            return Token()
        if given != "Bearer token-1":
            raise flight.FlightUnauthenticatedError("Access denied")


class NoHandshake(flight.ServerAuthHandler):
    def authenticate(self, outgoing, incoming):
        pass

    def is_valid(self, token):
        return b""


def endless(slow):
    for start in range(0, 10**12, 64):
        time.sleep(0.5 if slow else 0)
        yield pa.record_batch({"id": range(start, start + (0 if slow else 64))}, schema=pa.schema([("id", pa.int64())]))


class Node(flight.FlightServerBase):
    def __init__(self, port):
        super().__init__(f"grpc://127.0.0.1:{port}", auth_handler=NoHandshake(), middleware={"tokens": Tokens()})

    def get_flight_info(self, context, descriptor):
        assert field(descriptor.command, 1) == QUERY
        text = field(field(descriptor.command, 2), 1).decode()
        log(statement=text)
        table = text.split(" FROM ")[1].split()[0] if " FROM " in text else ""
        if table not in ("", "orders", "slow", "elsewhere", *TABLES):
            why = f"errCode = 2, detailMessage = Table [{table}] does not exist in database [shop]."
            raise flight.FlightInternalError(f"failed, error msg: {why}")
        # Rows are on the BE, and the answer to any other statement on the FE.
        host = "localhost" if table == "elsewhere" else "127.0.0.1"
        places = [flight.FlightEndpoint(table.encode() or b"ok", [f"grpc://{host}:{be_port}"] if table else [])]
        return flight.FlightInfo(pa.schema([]), descriptor, places, -1, -1)

    def do_get(self, context, ticket):
        name = ticket.ticket.decode()
        log(port=self.port, ticket=name)
        if name in ("orders", "slow"):
            return flight.GeneratorStream(pa.schema([("id", pa.int64())]), endless(name == "slow"))
        return flight.RecordBatchStream(TABLES.get(name, pa.table({"StatusResult": ["0"]})))


backend, frontend = Node(be_port), Node(fe_port)
log(ready=True)
frontend.serve()
