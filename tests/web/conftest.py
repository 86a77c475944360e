import pytest

from support.console import serving
from tachograph import Forensics


def _pay(name, outcome):
    forensics = Forensics(name, "finance-agent")
    forensics.prompt_state("You pay approved invoices.")
    forensics.user_message(f"Pay invoice 2041 from Harbour Freight ({name}).")
    forensics.llm_call(model="gpt-4o", usage={"input_tokens": 1000, "output_tokens": 100}, seconds=2)
    forensics.tool_call("get_invoice", {"id": 2041}, {"amount": 1840, "account": "HF-77310"})
    forensics.tool_call("send_payment", {"account": "HF-77310", "amount": 1840}, outcome)
    forensics.finish("🎉 Good news. Invoice 2041 has been paid.")


@pytest.fixture
def console():
    """A payment that went through, one that was declined and reported as made, and a session with no usage."""
    _pay("paid", {"status": "ok"})
    _pay("declined", {"status": "declined", "reason": "daily limit reached"})
    chat = Forensics("team/chat?", "support-agent")
    chat.prompt_state("Be brief.")
    chat.user_message("What is a tachograph?")
    chat.prompt_state("Be brief.\nAnswer in French.")
    chat.finish("Un enregistreur.")
    with serving() as console:
        yield console.indexed(3)
