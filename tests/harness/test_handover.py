import pytest
from aiohttp import web
from scripted import CLOSING, fence, prompt_of, tool_call

from rootstill.harness.conversation import HANDOVER_REQUEST

FILL = "total = globals().get('total', 0) + 1\nprint('word ' * 300, 'count', total)"


def counting_root(act, until=12):
    """It knows how far it is only from the last output that it was shown."""

    def root(body):
        if prompt_of(body) == HANDOVER_REQUEST:
            return "NOTE: keep counting."
        return CLOSING if prompt_of(body).endswith(f"count {until}") else act(FILL)

    return root


@pytest.mark.parametrize(("action", "act"), [("fence", fence), ("tool", tool_call)])
def test_a_full_root_goes_on_from_its_note_with_its_variables(play, server, action, act):
    server.models["root"] = counting_root(act)
    played = play(settings=["root.context_tokens=3000", "root.max_tokens=300", f"harness.action={action}"])
    rollout, trajectory = played.rollout, played.trajectory
    assert (rollout.status, rollout.turns) == ("finished", 13) and rollout.handovers > 1
    assert sum(turn.handover for turn in trajectory.turns) == rollout.handovers == len(trajectory.message_starts) - 1
    for start in trajectory.message_starts[1:]:
        system, user = trajectory.messages[start : start + 2]
        assert system == trajectory.messages[0] and user["content"].startswith(trajectory.messages[1]["content"])
        assert "NOTE: keep counting." in user["content"] and "word  count" in user["content"]
    outputs = [message["content"].split()[-1] for message in trajectory.messages if "word  count" in message["content"]]
    assert outputs == [str(n) for n in range(1, 13)]


def test_hand_overs_are_limited(play, server):
    server.models["root"] = counting_root(fence, until=99)
    rollout = play(settings=["root.context_tokens=3000", "root.max_tokens=300", "harness.max_handovers=1"]).rollout
    assert (rollout.status, rollout.handovers) == ("out_of_context", 1)


def test_a_server_that_counts_more_tokens_than_we_do_still_gets_a_hand_over(play, server):
    def root(body):
        if sum(len(message["content"]) for message in body["messages"][1:]) > 4500:  # Three outputs.
            return web.Response(status=400, text="maximum context length")
        return counting_root(fence, until=5)(body)

    server.models["root"] = root
    rollout = play().rollout
    assert rollout.status == "finished" and rollout.handovers
