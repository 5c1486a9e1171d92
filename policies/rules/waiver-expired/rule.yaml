origin: config
level: warning
summary: A waiver is past its end date.
reason: It no longer accepts anything, so the findings that it covered count again.
fix: Fix what it covered and delete the waiver, or move its until date.
