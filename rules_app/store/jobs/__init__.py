"""Work to do later. A row is the truth; a broker, or a thread, only hurries it along."""
