"""Django's PostgreSQL backend, made to work behind a connection pooler too.

In transaction mode, a pooler such as PgBouncer may run each transaction on another of the server's connections. So
behind a pooler nothing may outlive a transaction: no prepared statement, and no open cursor.
"""

from typing import Any

from django.db.backends.postgresql import base
from psycopg.pq import TransactionStatus


class DatabaseWrapper(base.DatabaseWrapper):
    behind_pooler = False

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        connection.autocommit = True  # Django sets this again, before it uses the connection.
        # A pooler greets its clients with a process id of its own making.
        (process,) = connection.execute("SELECT pg_backend_pid()").fetchone()
        self.behind_pooler = process != connection.info.backend_pid
        if not self.behind_pooler and "prepare_threshold" not in self.settings_dict["OPTIONS"]:
            # Only annotator/prepared.py binds values in the server, so only its statements are kept there.
            connection.prepare_threshold = 0
        return connection

    def chunked_cursor(self) -> Any:
        """The cursor of `QuerySet.iterator`."""
        self.ensure_connection()
        in_transaction = self.in_atomic_block or self.connection.info.transaction_status != TransactionStatus.IDLE
        if self.behind_pooler and not in_transaction:
            return self.cursor()
        return super().chunked_cursor()
