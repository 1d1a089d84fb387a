# Sample alerts for hubs that Prometheus scrapes under the job "muster". docs/runbook.md says what to do about each.
# Every hub of a cluster reports the same rules, checks and callers, so those alerts take the maximum.
groups:
  - name: muster
    rules:
      - alert: MusterNoHubReady
        expr: absent(muster_hub_ready{job="muster"} == 1)
        for: 1m
        labels: {severity: page}
        annotations: {summary: "No hub is ready, so nothing can register or withdraw. Callers keep their lists."}

      - alert: MusterHubLost
        expr: max(muster_hub_members{job="muster", role="unreachable"}) > 0
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "A hub of the cluster is unreachable: muster cluster says which."}

      - alert: MusterProvidersVanish
        expr: max(sum by (instance) (increase(muster_hub_removals_total{job="muster", reason=~"expired|failed_probes"}[10m]))) > 5
        labels: {severity: ticket}
        annotations: {summary: "Providers end without withdrawing: muster history --since 10m names them."}

      - alert: MusterWithdrawalsTimeOut
        expr: sum(increase(muster_hub_withdrawals_total{job="muster", outcome="timed_out"}[30m])) > 0
        labels: {severity: ticket}
        annotations: {summary: "A caller did not let go in time, so calls may have failed: muster history --since 30m names it."}

      - alert: MusterCallersAway
        expr: max(muster_hub_callers_away{job="muster"}) > 0
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "Callers keep crashing or losing the hub, so withdrawals are unconfirmed: see muster callers."}

      - alert: MusterCheckFails
        expr: max(muster_hub_checks_failing{job="muster"}) > 0
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "A static endpoint fails its check: muster history says which, and why."}

      - alert: MusterCordonForgotten
        expr: max(muster_hub_cordons{job="muster"}) > 0
        for: 1d
        labels: {severity: ticket}
        annotations: {summary: "Something has been cordoned for a day: muster rules says by whom."}
