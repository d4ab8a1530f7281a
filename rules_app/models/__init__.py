from .agents import Agent, Edit, Entry, Version
from .credentials import ApiKey, Connection
from .requests import Conversation, Lock, Request, StoredReply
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
    "Lock",
    "Request",
    "StoredReply",
    "Version",
]
