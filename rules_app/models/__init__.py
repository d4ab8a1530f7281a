from .adviser import Advice
from .agents import Agent, Approval, Comment, Edit, Entry, Version
from .alerts import Alert, Watch
from .approvals import Ignored, Referral, Submission, Unsubscribed, Verdict
from .browser import Browser, BrowserCommand, BrowserOrigin, BrowserSecret, Screenshot
from .credentials import ApiKey, Connection
from .drafting import DraftedClause, Drafting, ProposedEntry
from .jobs import Chore, Job, Process
from .language import EvaluatedMessage, Evaluation, Provider
from .privacy import Erasure, HistoryGap, Retention
from .requests import Conversation, Lock, Original, Request, StoredReply, Ticket, Transcript
from .rollout import Backtest, BacktestGroup, Comparison, Pause, ReviewedDay, Trial
from .runs import Run, RunStep
from .scans import Scan, ScanComparison, ScanFinding, ScanItem
from .transcripts import CallVerdict, TranscriptReplay, TranscriptSet, UploadedTranscript
from .uploads import Download, Push, Upload
from .webhooks import Delivery, Webhook
