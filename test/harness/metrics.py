"""A scrape of /metrics, read by Prometheus' own parser."""

from prometheus_client.parser import text_string_to_metric_families


class Metrics:
    def __init__(self, text: str) -> None:
        self.text = text
        families = text_string_to_metric_families(text)
        self.samples = [sample for family in families for sample in family.samples]

    def __contains__(self, name: str) -> bool:
        return any(sample.name == name for sample in self.samples)

    def __getitem__(self, name: str) -> float:
        if name not in self:
            raise KeyError(name)
        return self.total(name)

    def total(self, metric: str, /, **labels: str) -> float:
        """The sum of the samples that carry these labels; 0 if there are none."""
        return sum(
            sample.value
            for sample in self.samples
            if sample.name == metric and labels.items() <= sample.labels.items()
        )
