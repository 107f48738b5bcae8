"""Cheaper ways to do what Python and libraries do in each test. None changes what a test sees."""

import gc
from functools import cache, lru_cache, partial

import httpx
import pytest
from django.core.handlers.base import BaseHandler
from django.core.servers.basehttp import WSGIRequestHandler
from django.core.signals import setting_changed
from django.db import connection, transaction
from django.db.models.expressions import BaseExpression
from django.db.models.sql.compiler import SQLCompiler
from django.dispatch import receiver
from django.test import TransactionTestCase
from django.test.client import ClientHandler
from psycopg import _queries

# Only `migrate` writes to these. Django's flush would empty the last two and fill them again.
_FILLED_BY_MIGRATE = {"django_migrations", "django_content_type", "auth_permission"}


def pytest_configure():
    # At the default of 700, the collector takes a tenth of the time.
    gc.set_threshold(50_000)


def pytest_collection_finish():
    """What is imported by now lives to the end, so the garbage collector need not go through it."""
    gc.collect()
    gc.freeze()


def pytest_itemcollected(item):
    item.runtest = partial(_with_room, item.runtest)


def _with_room(call):
    """CPython keeps frames in blocks of 16 KB, and asks the system for a block each time that a
    call crosses the end of one. A frame of just over 1 MB gets 2 MB, and its callees use the rest.
    """
    return call()


_with_room.__code__ = _with_room.__code__.replace(co_stacksize=2**17)


@pytest.fixture(scope="session", autouse=True)
def _economies():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", _delete_every_row)
        patch.setattr(BaseExpression, "__copy__", _copy_expression, raising=False)
        patch.setattr(SQLCompiler, "get_select", _remembering_columns(SQLCompiler.get_select))
        patch.setattr(ClientHandler, "load_middleware", _share_middleware)
        # The live server sends headers and body apart, which would cost each answer 40 ms.
        patch.setattr(WSGIRequestHandler, "disable_nagle_algorithm", True)
        # Each httpx client would read all the system's certificates anew.
        transports = httpx._transports.default
        patch.setattr(transports, "create_ssl_context", cache(transports.create_ssl_context))
        # psycopg remembers where the parameters go in 128 short statements, and the ORM has more.
        parse = lru_cache(4096)(_queries._query2pg_client_nocache)
        patch.setattr(_queries, "_query2pg_client", parse)
        patch.setattr(_queries, "MAX_CACHED_STATEMENT_LENGTH", 32_768)
        yield


def _delete_every_row(_test_case):
    """Django's TRUNCATE makes new files for every table and index, however few the rows."""
    names = sorted(set(connection.introspection.table_names()) - _FILLED_BY_MIGRATE)
    tables = [connection.ops.quote_name(name) for name in names]
    with transaction.atomic(), connection.cursor() as cursor:
        # As TRUNCATE does, this waits for a request that the live server has yet to commit.
        cursor.execute(f"LOCK {', '.join(tables)}")
        cursor.execute("SET LOCAL session_replication_role = replica")  # No foreign key checks.
        cursor.execute(";".join(f"DELETE FROM {table}" for table in tables))


def _copy_expression(expression):
    """What `copy.copy` does by way of the pickle protocol, several times for each filter."""
    twin = object.__new__(type(expression))
    vars(twin).update(expression.__getstate__())
    return twin


def _remembering_columns(get_select):
    """Django writes out a model's dozens of columns anew for each query that takes whole rows."""
    known = {}

    def remembering(compiler, with_col_aliases=False):
        query = compiler.query
        has_more = query.select_related or query.annotations or query.extra or query.selected
        is_plain = query.default_cols and not has_more and query.model and not query.subquery
        if not is_plain or query.combinator or query.model._meta.parents:
            return get_select(compiler, with_col_aliases)
        names, are_deferred = query.deferred_loading
        table = compiler.quote_name_unless_alias(query.base_table)
        key = (query.model, table, frozenset(names), are_deferred, with_col_aliases)
        if key in known:
            query.get_initial_alias()  # It counts the table as used, as `get_select` does.
        else:
            known[key] = get_select(compiler, with_col_aliases)
        columns, model, annotations = known[key]
        return list(columns), dict(model), dict(annotations)

    return remembering


def _share_middleware(handler):
    """One chain serves all test clients, as one serves all the requests to a real server."""
    vars(handler).update(_loaded_middleware())


@cache
def _loaded_middleware():
    handler = BaseHandler()
    handler.load_middleware()
    return vars(handler)


@receiver(setting_changed)
def _reload_middleware(**_):
    _loaded_middleware.cache_clear()
