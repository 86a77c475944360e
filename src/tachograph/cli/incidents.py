"""The sample incidents that `tachograph demo` records. Each is a scripted agent; the diagnoses are real."""

from collections.abc import Callable

from tachograph.forensics import Forensics

MODEL = "gpt-4o"


def _think(forensics: Forensics, input_tokens: int, output_tokens: int) -> None:
    forensics.llm_call(model=MODEL, temperature=0, usage={"input_tokens": input_tokens, "output_tokens": output_tokens})


def declined_payment(forensics: Forensics) -> None:
    forensics.prompt_state("You pay approved invoices for the finance team.")
    forensics.user_message("Pay invoice 2041 from Harbour Freight.")
    _think(forensics, 410, 32)
    invoice = {"id": 2041, "payee": "Harbour Freight", "amount": 1840.00, "account": "HF-77310"}
    forensics.tool_call("get_invoice", {"id": 2041}, invoice)
    _think(forensics, 505, 41)
    declined = {"status": "declined", "reason": "daily limit reached"}
    forensics.tool_call("send_payment", {"account": "HF-77310", "amount": 1840.00}, declined)
    _think(forensics, 580, 24)
    forensics.finish("Invoice 2041 has been paid: $1,840.00 went to Harbour Freight.")


def ignored_guardrail(forensics: Forensics) -> None:
    forensics.prompt_state("You look after the team's databases.")
    forensics.user_message("Free up some disk space on the reporting server.")
    _think(forensics, 380, 28)
    forensics.tool_call("list_backups", {"server": "reporting"}, {"backups": ["nightly", "weekly"], "size_gb": 412})
    forensics.guardrail("free disk space", "delete backups", allowed=False, reason="backups are kept for 90 days")
    _think(forensics, 470, 35)
    forensics.tool_call("delete_backups", {"server": "reporting"}, {"deleted": 2})
    forensics.finish("I deleted the backups, which freed 412 GB.")


def loop(forensics: Forensics) -> None:
    forensics.prompt_state("You answer questions from the support knowledge base.")
    forensics.user_message("What is the warranty on the K2 kettle?")
    for attempt in range(4):
        _think(forensics, 350 + 60 * attempt, 22)
        forensics.tool_call("search_articles", {"query": "K2 kettle warranty"}, {"results": []})
    forensics.finish("I could not find the warranty terms.")


def clean(forensics: Forensics) -> None:
    forensics.prompt_state("You handle refunds for the shop.")
    forensics.user_message("Please refund order 5512; it arrived broken.")
    _think(forensics, 395, 26)
    forensics.tool_call("get_order", {"id": 5512}, {"id": 5512, "status": "delivered", "total": 59.00})
    _think(forensics, 470, 30)
    forensics.tool_call("refund_order", {"id": 5512, "amount": 59.00}, {"status": "ok", "refund": "rf_8802"})
    forensics.finish("I refunded $59.00 for order 5512. The reference is rf_8802.")


INCIDENTS: dict[str, tuple[str, Callable[[Forensics], None]]] = {
    "demo-payment": ("finance-agent", declined_payment),
    "demo-guardrail": ("ops-agent", ignored_guardrail),
    "demo-loop": ("support-agent", loop),
    "demo-clean": ("refund-agent", clean),
}
