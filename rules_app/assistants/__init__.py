"""The agents that Interlock drives itself: conversations, runs, the browser and scans."""
