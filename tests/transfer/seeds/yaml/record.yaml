id: mem_0142
kind: semantic
subject_id: борис
scope: acme/reports
statement: Предпочитает отчёты в PDF, без приложений
key: report_format
value: pdf
evidence_ref: thread_81/message_12
evidence_kind: explicit_user_statement
confidence: 0.95
valid_from: 2026-03-24
valid_to: null
recorded_at: 2026-03-24T10:30:00Z
status: active
supersedes: mem_0097
pinned: true
metadata:
  source: crm
  tags:
    - reports
    - format
