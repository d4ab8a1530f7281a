"""What people do about live traffic: the inbox, the adviser, privacy and the dashboard."""
