"""LangGraph's own suite for checkpointers, through the real client."""

import asyncio

from langgraph.checkpoint.conformance import checkpointer_test, validate


def test_all_81_conformance_tests_pass(new_saver):
    @checkpointer_test(name="MemoryAdminSaver")
    async def fresh_saver():
        yield new_saver()

    results = asyncio.run(validate(fresh_saver)).results.values()

    assert [failure for result in results for failure in result.failures] == []
    # The suite calls a saver complete without the three optional groups, so count them.
    assert sum(result.tests_passed for result in results) == 81
