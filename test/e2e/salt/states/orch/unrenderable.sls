{{ pillar.absent.deeper }}
