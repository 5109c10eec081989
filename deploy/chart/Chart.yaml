apiVersion: v2
name: lastop
description: An operator for OSM GitOps, bundle and broker services, and Salt orchestrations
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">= 1.30.0-0"
keywords: [operator, osm, gitops, service-broker, ansible, salt]
