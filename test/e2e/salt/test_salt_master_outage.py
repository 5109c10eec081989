"""A SaltMaster gets over a failure of Kubernetes at once, not at its next survey."""

from harness.salt_stage import PATIENCE, walk


def test_a_master_is_ready_again_once_its_secret_can_be_held(
    operator, stage, kubectl, api_proxy, eventually
):
    def reason():
        return kubectl.get("saltmaster", "narrow")["status"]["conditions"][0]["reason"]

    def refuse_secrets(exchange):
        if exchange.call.is_write and "/secrets/" in exchange.call.path:
            exchange.answer(500, {"code": 500, "message": "etcd is away"})

    operator("--controllers=salt", kubeconfig=api_proxy.kubeconfig)
    stage.connect("narrow")
    kubectl.wait_ready("saltmaster", "narrow")

    api_proxy.intercept = refuse_secrets
    stage.start("user", "narrow", walk("once"), suspend=True)
    eventually(lambda: reason() == "CannotHoldSecret", PATIENCE)
    api_proxy.intercept = lambda exchange: None
    eventually(lambda: reason() == "LoggedIn", PATIENCE)
