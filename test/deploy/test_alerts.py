"""Prometheus' own evaluator plays an hour of a healthy operator, and of each trouble."""

import subprocess

import pytest
import yaml

from harness.checkout import ROOT
from harness.installers import program

RULES = yaml.safe_load((ROOT / "deploy/monitoring/component/alerts.yaml").read_text())["spec"]
# A leader and a standby, a sample a minute.
HEALTHY = {
    'up{pod="a"}': "1x60",
    'up{pod="b"}': "0x60",
    'leader_election_master_status{name="lastop",pod="a"}': "1x20 0 0 1x40",
    'leader_election_master_status{name="lastop",pod="b"}': "0x60",
    'process_start_time_seconds{pod="a"}': "100x50 3000x10",
    'rest_client_requests_total{code="200"}': "0+100x60",
    'rest_client_requests_total{code="409"}': "0+50x60",
    'rest_client_requests_total{code="<error>"}': "0+1x60",
    'controller_runtime_reconcile_total{controller="osm"}': "0+10x60",
    'controller_runtime_reconcile_errors_total{controller="osm"}': "0+1x60",
    'workqueue_longest_running_processor_seconds{name="osm"}': "0+10x60",
    'workqueue_queue_duration_seconds_count{name="osm"}': "0+10x60",
    'workqueue_queue_duration_seconds_sum{name="osm"}': "0+20x60",
}
TROUBLES = {
    "LastopDown": {'up{pod="a"}': "1x50 0x10"},
    "LastopNoLeader": {'leader_election_master_status{name="lastop",pod="a"}': "1x50 0x10"},
    "LastopRestarting": {'process_start_time_seconds{pod="a"}': "100x50 200+100x10"},
    "LastopApiErrors": {'rest_client_requests_total{code="<error>"}': "0+50x60"},
    "LastopReconcileErrors": {
        'controller_runtime_reconcile_errors_total{controller="osm"}': "0+9x60"
    },
    "LastopReconcileStuck": {
        'workqueue_longest_running_processor_seconds{name="osm"}': "600+60x60"
    },
    "LastopQueueSlow": {'workqueue_queue_duration_seconds_sum{name="osm"}': "0+900x60"},
}


@pytest.mark.parametrize("alert", [None, *(rule["alert"] for rule in RULES["groups"][0]["rules"])])
def test_only_the_alert_for_the_trouble_fires(alert, tmp_path):
    series = HEALTHY | (TROUBLES[alert] if alert else {})
    firing = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "60m",
        "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else [],
    }
    case = {
        "interval": "1m",
        "input_series": [
            {"series": name.replace("{", '{job="lastop",'), "values": values}
            for name, values in series.items()
        ],
        "promql_expr_test": [firing],
    }
    (tmp_path / "rules").write_text(yaml.safe_dump(RULES))
    (tmp_path / "test").write_text(yaml.safe_dump({"rule_files": ["rules"], "tests": [case]}))

    command = [program("promtool"), "test", "rules", "test"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
