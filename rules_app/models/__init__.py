from .adviser import Advice
from .agents import Agent, Edit, Entry, Version
from .approvals import Ignored, Referral, Submission, Unsubscribed, Verdict
from .browser import Browser, BrowserCommand, BrowserOrigin, BrowserSecret, Screenshot
from .comparisons import ScanComparison
from .credentials import ApiKey, Connection
from .jobs import Chore, Job, Process
from .language import EvaluatedMessage, Evaluation, Provider
from .privacy import Erasure, HistoryGap, Retention
from .requests import Conversation, Lock, Original, Request, StoredReply, Ticket
from .reviews import Approval, Comment
from .rollout import Backtest, BacktestGroup, Comparison, Pause, ReviewedDay, Trial
from .runs import Run, RunStep
from .scans import Scan, ScanFinding, ScanItem
from .uploads import Download, Upload
from .webhooks import Delivery, Webhook

__all__ = [
    "Advice",
    "Agent",
    "ApiKey",
    "Approval",
    "Backtest",
    "BacktestGroup",
    "Browser",
    "BrowserCommand",
    "BrowserOrigin",
    "BrowserSecret",
    "Chore",
    "Comment",
    "Comparison",
    "Connection",
    "Conversation",
    "Delivery",
    "Download",
    "Edit",
    "Entry",
    "Erasure",
    "EvaluatedMessage",
    "Evaluation",
    "HistoryGap",
    "Ignored",
    "Job",
    "Lock",
    "Original",
    "Pause",
    "Process",
    "Provider",
    "Referral",
    "Request",
    "Retention",
    "ReviewedDay",
    "Run",
    "RunStep",
    "Scan",
    "ScanComparison",
    "ScanFinding",
    "ScanItem",
    "Screenshot",
    "StoredReply",
    "Submission",
    "Ticket",
    "Trial",
    "Unsubscribed",
    "Upload",
    "Verdict",
    "Version",
    "Webhook",
]
