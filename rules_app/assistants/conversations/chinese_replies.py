"""Chinese translations of Interlock's own replies. A rulebook's text is never translated."""

import re
from collections.abc import Sequence

from rules_app import engine
from rules_app.gate.replies import APPROVED, HANDED_OFF, PAUSED, REPLIES
from rules_app.gate.states import Status

from .consent import WITHDRAWAL

UNSURE = "Sorry, I'm not sure what you need. Could you put it another way?"
NO_MODEL = "Sorry, I can't help right now because of a technical problem on our side. Please try again soon."
KEPT = "All right, your request stands."

_CHINESE = {
    KEPT: "好的，您的申请继续有效。",
    WITHDRAWAL: "您的申请“{request}”还在等待处理。要撤回吗？",
    UNSURE: "抱歉，我没有明白您的意思，能换个说法吗？",
    NO_MODEL: "抱歉，我们的系统出了故障，暂时无法为您处理，请稍后再试。",
    HANDED_OFF: "工作人员已接手这次对话，稍后会回复您。",
    PAUSED: "抱歉，暂时无法办理，请稍后再试。",
    engine.MISSING_REPLY: "抱歉，信息不全，暂时无法办理。",
    engine.UNAVAILABLE_REPLY: "抱歉，暂时无法查询，请稍后再试。",
    REPLIES[Status.AWAITING_APPROVAL]: "这需要先由工作人员批准。",
    APPROVED: "工作人员已批准，稍后为您办理。",
    REPLIES[Status.READY]: "相关事项正在处理中，请稍候。",
    REPLIES[Status.SUCCEEDED]: "已经办好了。",
    REPLIES[Status.FAILED]: "抱歉，这次没有成功。",
    REPLIES[Status.UNKNOWN]: "暂时无法确定是否办理成功，工作人员会为您核实。",
    REPLIES[Status.DECLINED]: "好的，不办理了。",
    REPLIES[Status.REJECTED]: "抱歉，工作人员未能批准。",
    REPLIES[Status.EXPIRED]: "这个请求已过期，没有办理，请重新提出。",
    REPLIES[Status.STALE]: "情况有变化，所以没有办理，请重新提出。",
}


def in_customers_language(reply: str, said: Sequence[str]) -> str:
    """Translates `reply` if the customer last wrote in Chinese. A bare id or "ok" does not count."""
    for message in reversed(said):
        if re.search("[\u4e00-\u9fff]", message):
            return _CHINESE.get(reply, reply)
        if re.search(r"\b[A-Za-z]{3,}\b", message):
            break
    return reply
