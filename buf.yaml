version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  except:
    # The services are zkgate.v1.Coordination and zkgate.v1.Nodes.
    - SERVICE_SUFFIX
