origin: config
level: warning
summary: A waiver matches no finding.
reason: Either the fault is fixed, and the waiver would hide its return, or the waiver's pattern is mistyped.
fix: Delete the waiver, or correct its object or namespace.
