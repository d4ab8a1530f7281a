from .agents import Agent, Edit, Entry, Version
from .credentials import ApiKey, Connection
from .jobs import Job
from .language import EvaluatedMessage, Evaluation, Provider
from .requests import Conversation, Lock, Request, StoredReply, Ticket
from .reviews import Approval, Comment

__all__ = [
    "Agent",
    "ApiKey",
    "Approval",
    "Comment",
    "Connection",
    "Conversation",
    "Edit",
    "Entry",
    "EvaluatedMessage",
    "Evaluation",
    "Job",
    "Lock",
    "Provider",
    "Request",
    "StoredReply",
    "Ticket",
    "Version",
]
