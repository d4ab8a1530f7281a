from . import approvals, privacy, webhooks  # noqa: F401
from .adviser import Advice
from .agents import Agent, Edit, Entry, Version
from .credentials import ApiKey, Connection
from .jobs import Chore, Job
from .language import EvaluatedMessage, Evaluation, Provider
from .requests import Conversation, Lock, Original, Request, StoredReply, Ticket
from .reviews import Approval, Comment
from .rollout import Backtest, BacktestGroup, Comparison, Pause, ReviewedDay, Trial
from .uploads import Upload

__all__ = [
    "Advice",
    "Agent",
    "ApiKey",
    "Approval",
    "Backtest",
    "BacktestGroup",
    "Chore",
    "Comment",
    "Comparison",
    "Connection",
    "Conversation",
    "Edit",
    "Entry",
    "EvaluatedMessage",
    "Evaluation",
    "Job",
    "Lock",
    "Original",
    "Pause",
    "Provider",
    "Request",
    "ReviewedDay",
    "StoredReply",
    "Ticket",
    "Trial",
    "Upload",
    "Version",
]
