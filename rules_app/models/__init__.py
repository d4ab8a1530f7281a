from . import privacy, webhooks  # noqa: F401
from .agents import Agent, Edit, Entry, Version
from .credentials import ApiKey, Connection
from .jobs import Chore, Job
from .language import EvaluatedMessage, Evaluation, Provider
from .requests import Conversation, Lock, Original, Request, StoredReply, Ticket
from .reviews import Approval, Comment

__all__ = [
    "Agent",
    "ApiKey",
    "Approval",
    "Chore",
    "Comment",
    "Connection",
    "Conversation",
    "Edit",
    "Entry",
    "EvaluatedMessage",
    "Evaluation",
    "Job",
    "Lock",
    "Original",
    "Provider",
    "Request",
    "StoredReply",
    "Ticket",
    "Version",
]
