openapi: 3.1.0
info:
  title: Muster hub
  version: '1'
  description: >-
    The hub has a public listener and a control listener, which also has all the public routes. Unknown fields in a body are
    ignored, unless they are misspelt or are a setting that the route cannot apply. Answers may gain
    fields. An extension's own routes, under /v1/ext/, are not described here.
  license: {name: Apache-2.0, identifier: Apache-2.0}
servers: [{url: /, description: This listener}]
tags:
  - {name: both, description: On both listeners}
  - {name: control, description: On the control listener alone}
security: [{}, {token: []}]

paths:
  /v1/health:
    get:
      operationId: health
      summary: "Answers while the process serves"
      tags: [both]
      security: []
      responses:
        '200': {description: OK, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/ready:
    get:
      operationId: ready
      summary: "Answers 200 while the hub takes registrations"
      tags: [both]
      security: []
      responses:
        '200': {description: OK, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/hub:
    parameters: [{$ref: '#/components/parameters/namespace'}]
    get:
      operationId: describeHub
      summary: "The hub's id, ports and extensions"
      tags: [both]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Hub'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/status:
    parameters: [{$ref: '#/components/parameters/namespace'}]
    get:
      operationId: status
      summary: "The hub's state, withdrawals and recent changes"
      tags: [both]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Status'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/services:
    parameters: [{$ref: '#/components/parameters/namespace'}]
    get:
      operationId: listServices
      summary: "The services that have a member"
      tags: [both]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Services'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/services/{service}:
    parameters: [{$ref: '#/components/parameters/service'}, {$ref: '#/components/parameters/namespace'}]
    get:
      operationId: listMembers
      summary: "A service's instance ids"
      tags: [both]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Members'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/services/{service}/watch:
    parameters: [{$ref: '#/components/parameters/service'}, {$ref: '#/components/parameters/namespace'}]
    get:
      operationId: watchMembers
      summary: "Events: initial, then added and removed; disconnected"
      tags: [both]
      responses:
        '200': {description: Server-sent events, content: {text/event-stream: {schema: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/services/{service}/endpoints:
    parameters: [{$ref: '#/components/parameters/service'}, {$ref: '#/components/parameters/namespace'}]
    get:
      operationId: listEndpoints
      summary: "A service's endpoints"
      tags: [both]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Endpoints'}}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: registerEndpoint
      summary: "Registers a plain endpoint, in place of any with its id"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      security: [{}, {token: []}, {credential: []}, {token: [], credential: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/EndpointRegistration'}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/EndpointRegistered'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/services/{service}/endpoints/watch:
    parameters: [{$ref: '#/components/parameters/service'}, {$ref: '#/components/parameters/namespace'}]
    get:
      operationId: watchEndpoints
      summary: "Events: snapshot, then change; disconnected"
      tags: [both]
      responses:
        '200': {description: Server-sent events, content: {text/event-stream: {schema: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/services/{service}/instances/{instance_id}:
    parameters: [{$ref: '#/components/parameters/service'}, {$ref: '#/components/parameters/instance_id'}, {$ref: '#/components/parameters/namespace'}]
    put:
      operationId: joinService
      summary: "Lists a peer in a service"
      description: "A plain endpoint changes by registering again, so another weight or metadata for one is a conflict."
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      security: [{credential: []}, {token: [], credential: []}]
      requestBody: {required: false, content: {application/json: {schema: {$ref: '#/components/schemas/Listing'}}}}
      responses:
        '204': {description: Done}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: leaveService
      summary: "Takes an instance out of a service"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      security: [{credential: []}]
      responses:
        '204': {description: Done}
        default: {$ref: '#/components/responses/Error'}
  /v1/services/{service}/instances/{instance_id}/withdraw:
    parameters: [{$ref: '#/components/parameters/service'}, {$ref: '#/components/parameters/instance_id'}, {$ref: '#/components/parameters/namespace'}]
    post:
      operationId: withdraw
      summary: "Leaves a service, and waits for its callers to let go"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      security: [{credential: []}, {token: [], credential: []}]
      parameters:
        - {$ref: '#/components/parameters/timeout_ms'}
        - {$ref: '#/components/parameters/remaining_ms'}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Withdrawal'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/services/{service}/withdrawals:
    parameters: [{$ref: '#/components/parameters/service'}, {$ref: '#/components/parameters/namespace'}]
    post:
      operationId: withdrawUnregistered
      summary: "Waits for callers to let go of an endpoint whose registration has ended"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      parameters:
        - {$ref: '#/components/parameters/timeout_ms'}
        - {$ref: '#/components/parameters/remaining_ms'}
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/FormerEndpoint'}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Withdrawal'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/services/{service}/status:
    parameters: [{$ref: '#/components/parameters/service'}, {$ref: '#/components/parameters/namespace'}]
    get:
      operationId: serviceStatus
      summary: "Every endpoint of a service, listed or not, and why"
      tags: [both]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ServiceStatus'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/services/{service}/callers:
    parameters: [{$ref: '#/components/parameters/service'}, {$ref: '#/components/parameters/namespace'}]
    get:
      operationId: listCallers
      summary: "Who follows a service"
      tags: [both]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Callers'}}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: forgetCaller
      summary: "Stops counting a caller that is not connected"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      parameters:
        - {name: name, in: query, required: true, description: The caller's name, schema: {type: string}}
        - {$ref: '#/components/parameters/by'}
        - {$ref: '#/components/parameters/reason'}
      responses:
        '204': {description: Done}
        default: {$ref: '#/components/responses/Error'}
  /v1/services/{service}/split:
    parameters: [{$ref: '#/components/parameters/service'}, {$ref: '#/components/parameters/namespace'}]
    put:
      operationId: split
      summary: "Gives the matching endpoints a share of the traffic"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      parameters:
        - {$ref: '#/components/parameters/timeout_ms'}
        - {$ref: '#/components/parameters/remaining_ms'}
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/NewSplit'}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Unlisting'}}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: clearSplit
      summary: "Removes a service's split"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      parameters:
        - {$ref: '#/components/parameters/by'}
        - {$ref: '#/components/parameters/reason'}
      responses:
        '204': {description: Done}
        default: {$ref: '#/components/responses/Error'}
  /v1/services/{service}/static-endpoints:
    parameters: [{$ref: '#/components/parameters/service'}, {$ref: '#/components/parameters/namespace'}]
    post:
      operationId: addStaticEndpoint
      summary: "Lists an endpoint that has no owner"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/NewStaticEndpoint'}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Added'}}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: removeStaticEndpoint
      summary: "Removes one, and waits for its callers to let go"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      parameters:
        - {name: id, in: query, required: true, description: The endpoint's id, schema: {type: string}}
        - {$ref: '#/components/parameters/by'}
        - {$ref: '#/components/parameters/reason'}
        - {$ref: '#/components/parameters/timeout_ms'}
        - {$ref: '#/components/parameters/remaining_ms'}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Unlisting'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/cordons:
    parameters: [{$ref: '#/components/parameters/namespace'}]
    post:
      operationId: cordon
      summary: "Unlists the matching endpoints, and waits for their callers to let go"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      parameters:
        - {$ref: '#/components/parameters/timeout_ms'}
        - {$ref: '#/components/parameters/remaining_ms'}
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/NewCordon'}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Unlisting'}}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: uncordon
      summary: "Lifts the cordon that has this selector"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      parameters:
        - {name: service, in: query, description: As in the cordon, schema: {$ref: '#/components/schemas/ServiceName'}}
        - {name: id, in: query, description: As in the cordon, schema: {type: string}}
        - {name: where, in: query, description: Each of its pairs as KEY=VALUE, schema: {type: array, items: {type: string}}}
        - {$ref: '#/components/parameters/by'}
        - {$ref: '#/components/parameters/reason'}
      responses:
        '204': {description: Done}
        default: {$ref: '#/components/responses/Error'}
  /v1/withdrawals:
    parameters: [{$ref: '#/components/parameters/namespace'}]
    post:
      operationId: awaitUnlisted
      summary: "Waits again for callers to let go of what an operator unlisted"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      parameters:
        - {$ref: '#/components/parameters/timeout_ms'}
        - {$ref: '#/components/parameters/remaining_ms'}
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/UnlistedEndpoints'}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Unlisting'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/rules:
    parameters: [{$ref: '#/components/parameters/namespace'}]
    get:
      operationId: listRules
      summary: "The cordons and the splits"
      tags: [both]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Rules'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/history:
    parameters: [{$ref: '#/components/parameters/namespace'}]
    get:
      operationId: history
      summary: "What has happened, the newest first"
      tags: [both]
      parameters:
        - {name: service, in: query, description: Only its events and those about several services, schema: {$ref: '#/components/schemas/ServiceName'}}
        - {name: age_ms, in: query, description: Only events of at most this age, schema: {type: integer, format: int64, minimum: 0}}
        - {name: limit, in: query, description: Events to return, schema: {type: integer, minimum: 0, maximum: 20000, default: 1000}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/History'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/namespaces:
    get:
      operationId: listNamespaces
      summary: "The namespaces in use that the caller may read"
      tags: [both]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Namespaces'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/endpoints:
    parameters: [{$ref: '#/components/parameters/namespace'}]
    get:
      operationId: searchEndpoints
      summary: "One page of the endpoints of every service"
      tags: [both]
      parameters:
        - {name: search, in: query, description: 'Words that must all be in the service, id, address or metadata, in any case. A KEY=VALUE must match exactly.', schema: {type: string}}
        - {name: service, in: query, description: Narrows the matches but not the services, schema: {$ref: '#/components/schemas/ServiceName'}}
        - {name: unlisted, in: query, description: 'With 1, also the unlisted ones, and each with its state', schema: {type: integer, minimum: 0, maximum: 1, default: 0}}
        - {name: offset, in: query, description: Matches to pass over, schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, description: Matches to return, schema: {type: integer, minimum: 0, maximum: 1000, default: 100}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Search'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/watch:
    parameters: [{$ref: '#/components/parameters/namespace'}]
    get:
      operationId: openSession
      summary: "Events: session, snapshot, change, departed, withdrawal and refused; disconnected"
      tags: [both]
      parameters:
        - {$ref: '#/components/parameters/session'}
        - {name: caller, in: query, description: The name to show to a provider that waits, schema: {type: string, maxLength: 128}}
      responses:
        '200': {description: Server-sent events, content: {text/event-stream: {schema: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: tellSession
      summary: "Follows services, and acknowledges withdrawals"
      tags: [both]
      parameters:
        - {$ref: '#/components/parameters/session'}
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/SessionMessage'}}}}
      responses:
        '204': {description: Done}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: endSession
      summary: "Ends a session"
      tags: [both]
      parameters:
        - {$ref: '#/components/parameters/session'}
      responses:
        '204': {description: Done}
        default: {$ref: '#/components/responses/Error'}
  /v1/peers/instance/{instance_id}:
    parameters: [{$ref: '#/components/parameters/instance_id'}, {$ref: '#/components/parameters/namespace'}]
    get:
      operationId: findPeer
      summary: "A peer by its instance id"
      tags: [both]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/FoundPeer'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/peers/worker/{worker_id}:
    parameters: [{$ref: '#/components/parameters/worker_id'}, {$ref: '#/components/parameters/namespace'}]
    get:
      operationId: findWorker
      summary: "A peer by its worker id"
      tags: [both]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/FoundPeer'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/instances:
    parameters: [{$ref: '#/components/parameters/namespace'}]
    get:
      operationId: listInstances
      summary: "Every registration"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Instances'}}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: registerPeer
      summary: "Registers a peer"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      security: [{}, {token: []}, {credential: []}, {token: [], credential: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/PeerRegistration'}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Registered'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/instances/{instance_id}:
    parameters: [{$ref: '#/components/parameters/instance_id'}]
    delete:
      operationId: unregister
      summary: "Ends a registration"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      security: [{credential: []}]
      responses:
        '204': {description: Done}
        default: {$ref: '#/components/responses/Error'}
  /v1/instances/{instance_id}/heartbeat:
    parameters: [{$ref: '#/components/parameters/instance_id'}]
    post:
      operationId: heartbeat
      summary: "Renews a registration"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      security: [{credential: []}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Acknowledged'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/heartbeats:
    post:
      operationId: heartbeats
      summary: "Renews many registrations"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      security: []
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Heartbeats'}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/HeartbeatResults'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/instances/{instance_id}/probe:
    parameters: [{$ref: '#/components/parameters/instance_id'}, {$ref: '#/components/parameters/namespace'}]
    post:
      operationId: probe
      summary: "Has the hub probe a peer now"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Probe'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/cluster:
    parameters: [{$ref: '#/components/parameters/namespace'}]
    get:
      operationId: describeCluster
      summary: "The hubs of the cluster, on the disk store"
      tags: [both]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Cluster'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/cluster/members:
    post:
      operationId: addMember
      summary: "Adds a hub that is waiting to join"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/NewMember'}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Cluster'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/cluster/members/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    delete:
      operationId: removeMember
      summary: "Removes a hub from the cluster"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Cluster'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/cluster/backup:
    get:
      operationId: backup
      summary: "The registrations and the rules, as a file that a new hub can be restored from"
      tags: [control]
      servers: [{url: '{hub}', variables: {hub: {default: 'http://127.0.0.1:8337'}}}]
      responses:
        '200': {description: OK, content: {application/octet-stream: {schema: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/prometheus/targets:
    parameters: [{$ref: '#/components/parameters/namespace'}]
    get:
      operationId: prometheusTargets
      summary: "Every endpoint, for Prometheus's http_sd"
      tags: [both]
      parameters:
        - {name: service, in: query, description: Only this service, schema: {$ref: '#/components/schemas/ServiceName'}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Targets'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/openapi.json:
    get:
      operationId: describeApi
      summary: "This document"
      tags: [both]
      security: []
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /metrics:
    get:
      operationId: metrics
      summary: "The hub's meters, for Prometheus"
      tags: [both]
      responses:
        '200': {description: OK, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
  /:
    get:
      operationId: root
      summary: "The dashboard, as at /ui"
      tags: [both]
      security: []
      responses:
        '200': {description: OK, content: {text/html: {schema: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
  /ui:
    get:
      operationId: dashboard
      summary: "The dashboard"
      tags: [both]
      security: []
      responses:
        '200': {description: OK, content: {text/html: {schema: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
  /ui/:
    get:
      operationId: dashboardFolder
      summary: "Leads to /ui"
      tags: [both]
      security: []
      responses:
        '302': {description: Found}
        default: {$ref: '#/components/responses/Error'}
  /ui/{file}:
    parameters: [{$ref: '#/components/parameters/file'}]
    get:
      operationId: dashboardFile
      summary: "The dashboard's scripts, style and icon"
      tags: [both]
      security: []
      responses:
        '200': {description: OK, content: {text/javascript: {schema: {type: string}}, text/css: {schema: {type: string}}, image/svg+xml: {schema: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: Needed only if the hub has one}
    credential: {type: apiKey, in: header, name: x-velo-hub-credential, description: From the answer to a registration}
  parameters:
    service: {name: service, in: path, required: true, schema: {$ref: '#/components/schemas/ServiceName'}}
    instance_id: {name: instance_id, in: path, required: true, schema: {$ref: '#/components/schemas/Uuid'}}
    worker_id: {name: worker_id, in: path, required: true, schema: {type: string, pattern: '^[0-9]{1,20}$'}}
    file: {name: file, in: path, required: true, schema: {type: string}}
    namespace: {name: namespace, in: query, schema: {type: string, pattern: '^[a-z0-9][a-z0-9_-]{0,62}$', default: default}}
    by: {name: by, in: query, description: The operator's name, schema: {type: string, maxLength: 64}}
    reason: {name: reason, in: query, description: The operator's reason, schema: {type: string, maxLength: 256}}
    timeout_ms: {name: timeout_ms, in: query, description: The longest wait, schema: {type: integer, minimum: 0, default: 10000}}
    remaining_ms: {name: remaining_ms, in: query, description: How long the provider will go on asking, schema: {type: integer, minimum: 0}}
    session: {name: x-muster-session, in: header, required: true, description: A secret of the caller's, schema: {$ref: '#/components/schemas/Uuid'}}
  responses:
    Error: {description: An error, content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}}
  schemas:
    Uuid: {type: string, format: uuid}
    ServiceName: {type: string, minLength: 1, maxLength: 128}
    Weight: {type: integer, minimum: 0, maximum: 65535, default: 100}
    Metadata: {type: object, additionalProperties: {type: string}}
    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string, enum: [bad_request, unauthorized, not_found, method_not_allowed, conflict, busy, register_again, recovered, internal, bad_gateway, unavailable]}
        message: {type: string}
        reason: {type: string}
        not_ready: {type: boolean}
    Endpoint:
      type: object
      required: [id, host, port, weight, metadata]
      properties:
        id: {type: string}
        host: {type: string}
        port: {type: integer, minimum: 0, maximum: 65535}
        weight: {$ref: '#/components/schemas/Weight'}
        metadata: {$ref: '#/components/schemas/Metadata'}
    Endpoints:
      type: object
      required: [generation, revision, endpoints]
      properties:
        generation: {type: string}
        revision: {type: integer, format: int64}
        endpoints: {type: array, items: {$ref: '#/components/schemas/Endpoint'}}
    Services:
      type: object
      required: [services]
      properties:
        services: {type: array, items: {type: string}}
    Members:
      type: object
      required: [instances]
      properties:
        instances: {type: array, items: {$ref: '#/components/schemas/Uuid'}}
    Listing:
      type: object
      properties:
        weight: {$ref: '#/components/schemas/Weight'}
        metadata: {$ref: '#/components/schemas/Metadata'}
    Peer:
      type: object
      required: [instance_id, worker_address]
      properties:
        instance_id: {$ref: '#/components/schemas/Uuid'}
        worker_address: {type: array, items: {type: integer, minimum: 0, maximum: 255}}
    FoundPeer:
      type: object
      required: [peer]
      properties:
        peer: {$ref: '#/components/schemas/Peer'}
    Instance:
      type: object
      required: [peer, extensions, pinned]
      properties:
        peer: {$ref: '#/components/schemas/Peer'}
        extensions: {type: array, items: {type: string}}
        pinned: {type: boolean}
    Instances:
      type: object
      required: [instances]
      properties:
        instances: {type: array, items: {$ref: '#/components/schemas/Instance'}}
    EndpointRegistration:
      type: object
      required: [host, port]
      properties:
        host: {type: string}
        port: {type: integer, minimum: 0, maximum: 65535}
        id: {type: string}
        weight: {$ref: '#/components/schemas/Weight'}
        metadata: {$ref: '#/components/schemas/Metadata'}
        ttl_ms: {type: integer, default: 10000}
        if_absent: {type: boolean}
        extensions: {type: object, additionalProperties: true, description: Each extension's payload by its name}
        attempt_key: {$ref: '#/components/schemas/Uuid'}
        attempt: {type: integer, format: int64}
    PeerRegistration:
      type: object
      required: [peer]
      properties:
        peer: {$ref: '#/components/schemas/Peer'}
        extensions: {type: object, additionalProperties: true, description: Each extension's payload by its name}
        listings: {type: object, additionalProperties: {$ref: '#/components/schemas/Listing'}}
        attempt_key: {$ref: '#/components/schemas/Uuid'}
        attempt: {type: integer, format: int64}
    Registered:
      type: object
      required: [instance_id, hub_instance_id, credential, epoch, hub_id]
      properties:
        instance_id: {$ref: '#/components/schemas/Uuid'}
        hub_instance_id: {type: [string, 'null'], format: uuid}
        credential: {$ref: '#/components/schemas/Uuid'}
        epoch: {$ref: '#/components/schemas/Uuid'}
        hub_id: {$ref: '#/components/schemas/Uuid'}
        cordoned: {$ref: '#/components/schemas/Cordoned'}
    EndpointRegistered:
      type: object
      required: [instance_id, hub_instance_id, credential, epoch, hub_id, id, ttl_ms, renew_after_ms]
      properties:
        instance_id: {$ref: '#/components/schemas/Uuid'}
        hub_instance_id: {type: [string, 'null'], format: uuid}
        credential: {$ref: '#/components/schemas/Uuid'}
        epoch: {$ref: '#/components/schemas/Uuid'}
        hub_id: {$ref: '#/components/schemas/Uuid'}
        id: {type: string}
        ttl_ms: {type: integer}
        renew_after_ms: {type: integer}
        cordoned: {$ref: '#/components/schemas/Cordoned'}
    Acknowledged:
      type: object
      required: [acknowledged]
      properties:
        acknowledged: {type: boolean}
        cordoned: {$ref: '#/components/schemas/Cordoned'}
    Heartbeats:
      type: object
      required: [heartbeats]
      properties:
        heartbeats:
          type: array
          maxItems: 1000
          items:
            type: object
            required: [instance_id, credential]
            properties:
              instance_id: {$ref: '#/components/schemas/Uuid'}
              credential: {$ref: '#/components/schemas/Uuid'}
    HeartbeatResults:
      type: object
      required: [results]
      properties:
        results: {type: array, items: {$ref: '#/components/schemas/Acknowledged'}}
    Probe:
      type: object
      required: [seq, ok]
      properties:
        seq: {type: integer, format: int64}
        ok: {type: boolean}
    Withdrawal:
      type: object
      required: [outcome, waiting_for]
      properties:
        outcome: {type: string, enum: [confirmed, timed_out, unconfirmed]}
        waiting_for: {type: array, items: {type: string}}
        reason: {type: string, description: Why it was not confirmed}
    FormerEndpoint:
      type: object
      required: [id, host, port]
      properties:
        id: {type: string}
        host: {type: string}
        port: {type: integer, minimum: 0, maximum: 65535}
    SessionMessage:
      type: object
      required: [seq]
      properties:
        seq: {type: integer, format: int64}
        follow: {type: array, items: {type: string}}
        unfollow: {type: array, items: {type: string}}
        released: {type: array, items: {type: integer, format: int64}}
        untracked: {type: array, items: {type: integer, format: int64}}
        in_use: {type: array, items: {type: integer, format: int64}}
        since: {type: object, additionalProperties: {type: integer, format: int64}}
        leaving: {type: boolean}
    Extension:
      type: object
      required: [name, requires, registration_requires, descriptor]
      properties:
        name: {type: string}
        requires: {type: array, items: {type: string}}
        registration_requires: {type: array, items: {type: string}}
        descriptor: {description: Any JSON}
    Hub:
      type: object
      required: [hub_id, velo_instance_id, extensions, control_port, features, renew_after_ms]
      properties:
        hub_id: {$ref: '#/components/schemas/Uuid'}
        velo_instance_id: {type: [string, 'null'], format: uuid}
        extensions: {type: array, items: {$ref: '#/components/schemas/Extension'}}
        control_port: {type: integer, minimum: 0, maximum: 65535}
        features: {type: array, items: {type: string}}
        renew_after_ms: {type: integer}
    Status:
      type: object
      required: [hub_id, ready, uptime_ms, store, continuity, locking, registrations, services, endpoints, watches, revision, largest_services, withdrawals, recent]
      properties:
        hub_id: {$ref: '#/components/schemas/Uuid'}
        ready: {type: boolean}
        uptime_ms: {type: integer, format: int64}
        store: {type: string}
        continuity: {type: string, enum: [live, degraded, lost, fenced]}
        locking: {type: string, enum: [per_owner, hub_wide]}
        registrations: {type: integer}
        services: {type: integer}
        endpoints: {type: integer}
        watches: {type: integer}
        revision: {type: integer, format: int64}
        largest_services: {type: object, additionalProperties: {type: integer}}
        withdrawals: {type: array, items: {$ref: '#/components/schemas/Leaving'}}
        recent: {type: array, items: {$ref: '#/components/schemas/Change'}}
    Cluster:
      type: object
      required: [name, leader, members]
      properties:
        name: {type: string, description: The hub that answered}
        leader: {type: [string, 'null']}
        members: {type: array, items: {$ref: '#/components/schemas/ClusterMember'}}
    ClusterMember:
      type: object
      required: [name, address, role, lag]
      properties:
        name: {type: string}
        address: {type: [string, 'null'], description: Its cluster port. A hub that runs alone has none.}
        role: {type: string, enum: [leader, follower, unreachable, unknown]}
        lag: {type: [integer, 'null'], format: int64, description: How many entries of the log it is behind}
    NewMember:
      type: object
      required: [name, address]
      properties:
        name: {type: string}
        address: {type: string, description: 'HOST:PORT of its cluster port'}
    Leaving:
      type: object
      required: [service, id, waited_ms, callers, waiting_for]
      properties:
        service: {type: string}
        id: {type: string}
        waited_ms: {type: integer, format: int64}
        remaining_ms: {type: integer, format: int64}
        callers: {type: integer}
        waiting_for: {type: array, items: {type: string}}
    Change:
      type: object
      required: [time_ms, service, id, address, arrival, reason]
      properties:
        time_ms: {type: integer, format: int64}
        service: {type: string}
        id: {type: string}
        address: {type: string}
        arrival: {type: boolean}
        reason: {type: string, examples: [registered, joined, withdrew, expired, failed_probes, replaced, rolled_back]}
    Search:
      type: object
      required: [service_total, services, total, matches]
      properties:
        service_total: {type: integer}
        services: {type: array, items: {$ref: '#/components/schemas/ServiceSize'}}
        total: {type: integer}
        matches: {type: array, items: {$ref: '#/components/schemas/Match'}}
    ServiceSize:
      type: object
      required: [name, endpoints]
      properties:
        name: {type: string}
        endpoints: {type: integer}
        listed: {type: integer}
        listed_weight: {type: integer, format: int64}
    Match:
      type: object
      required: [service, endpoint]
      properties:
        service: {type: string}
        endpoint: {$ref: '#/components/schemas/Endpoint'}
        listed_weight: {type: integer}
        static: {type: boolean}
        state: {type: string, examples: [listed, cordoned, switched_off, unchecked, failing]}
        reason: {type: [string, 'null']}
    NewCordon:
      type: object
      properties:
        service: {type: string}
        id: {type: string, description: Needs a service. Give either this or where.}
        where: {$ref: '#/components/schemas/Metadata'}
        for_ms: {type: integer, format: int64, minimum: 1}
        force: {type: boolean, description: Even if a service is left with no endpoint}
        by: {type: string, maxLength: 64}
        reason: {type: string, maxLength: 256}
    NewSplit:
      type: object
      required: [where, percent]
      properties:
        where: {$ref: '#/components/schemas/Metadata'}
        percent: {type: number, minimum: 0, maximum: 100}
        by: {type: string, maxLength: 64}
        reason: {type: string, maxLength: 256}
    NewStaticEndpoint:
      type: object
      required: [host, port]
      properties:
        host: {type: string}
        port: {type: integer, minimum: 1, maximum: 65535}
        id: {type: string}
        weight: {$ref: '#/components/schemas/Weight'}
        metadata: {$ref: '#/components/schemas/Metadata'}
        check: {oneOf: [{type: string, description: Its target alone}, {$ref: '#/components/schemas/Check'}]}
        by: {type: string, maxLength: 64}
        reason: {type: string, maxLength: 256}
    Check:
      type: object
      required: [target]
      properties:
        target: {type: string, description: 'tcp, or a URL on the host of the endpoint'}
        interval_ms: {type: integer, minimum: 100, maximum: 3600000, default: 5000}
        timeout_ms: {type: integer, minimum: 10, maximum: 30000, default: 2000}
        failures: {type: integer, minimum: 1, maximum: 100, default: 3}
        successes: {type: integer, minimum: 1, maximum: 100, default: 2}
        insecure: {type: boolean}
    Added:
      type: object
      required: [id]
      properties:
        id: {type: string}
    UnlistedEndpoint:
      type: object
      required: [service, id]
      properties:
        service: {type: string}
        id: {type: string}
    UnlistedEndpoints:
      type: object
      required: [endpoints]
      properties:
        endpoints: {type: array, items: {$ref: '#/components/schemas/UnlistedEndpoint'}}
    Unlisting:
      type: object
      required: [outcome, waiting_for, endpoints]
      properties:
        outcome: {type: string, enum: [confirmed, timed_out, unconfirmed]}
        waiting_for: {type: array, items: {type: string}}
        reason: {type: string, description: Why it was not confirmed}
        endpoints: {type: array, items: {$ref: '#/components/schemas/UnlistedEndpoint'}}
    Rules:
      type: object
      required: [cordons, splits]
      properties:
        cordons: {type: array, items: {$ref: '#/components/schemas/Cordon'}}
        splits: {type: array, items: {$ref: '#/components/schemas/Split'}}
    Cordon:
      type: object
      required: [service, id, where, by, reason, since_ms, until_ms, endpoints]
      properties:
        service: {type: [string, 'null']}
        id: {type: [string, 'null']}
        where: {$ref: '#/components/schemas/Metadata'}
        by: {type: string}
        reason: {type: [string, 'null']}
        since_ms: {type: integer, format: int64}
        until_ms: {type: [integer, 'null'], format: int64}
        endpoints: {type: integer, description: How many match now}
    Split:
      type: object
      required: [service, where, percent, by, reason, since_ms, matching, others]
      properties:
        service: {type: string}
        id: {type: 'null'}
        where: {$ref: '#/components/schemas/Metadata'}
        percent: {type: number, minimum: 0, maximum: 100}
        by: {type: string}
        reason: {type: [string, 'null']}
        since_ms: {type: integer, format: int64}
        matching: {$ref: '#/components/schemas/Side'}
        others: {$ref: '#/components/schemas/Side'}
    Side:
      type: object
      required: [endpoints, percent]
      properties:
        endpoints: {type: integer}
        percent: {type: number, minimum: 0, maximum: 100}
    ServiceStatus:
      type: object
      required: [endpoints]
      properties:
        endpoints: {type: array, items: {$ref: '#/components/schemas/EndpointStatus'}}
    EndpointStatus:
      type: object
      required: [endpoint, listed_weight, static, state, reason]
      properties:
        endpoint: {$ref: '#/components/schemas/Endpoint'}
        listed_weight: {type: integer}
        static: {type: boolean}
        state: {type: string, examples: [listed, cordoned, switched_off, unchecked, failing]}
        reason: {type: [string, 'null']}
    Callers:
      type: object
      required: [total, callers]
      properties:
        total: {type: integer}
        callers: {type: array, items: {$ref: '#/components/schemas/Caller'}}
    Caller:
      type: object
      required: [name, protocol, state, forgotten_in_ms]
      properties:
        name: {type: string}
        protocol: {type: string, examples: [session, watch, xds, dns, consul, eureka]}
        state: {type: string, enum: [connected, polling, reconnecting, away, silent]}
        forgotten_in_ms: {type: [integer, 'null'], format: int64}
    History:
      type: object
      required: [events]
      properties:
        events: {type: array, items: {$ref: '#/components/schemas/Event'}}
    Event:
      type: object
      required: [time_ms, kind, service, id, address, by, detail, reason]
      properties:
        time_ms: {type: integer, format: int64}
        kind: {type: string, examples: [registered, expired, timed_out, check_failed, cordoned]}
        service: {type: [string, 'null']}
        id: {type: [string, 'null']}
        address: {type: [string, 'null']}
        by: {type: [string, 'null']}
        detail: {type: [string, 'null']}
        reason: {type: [string, 'null']}
    Namespaces:
      type: object
      required: [namespaces]
      properties:
        namespaces: {type: array, items: {type: string}}
    Cordoned: {type: object, additionalProperties: {type: string}, description: 'By service, why an operator keeps it unlisted'}
    Target:
      type: object
      required: [targets, labels]
      properties:
        targets: {type: array, items: {type: string}}
        labels: {type: object, additionalProperties: {type: string}}
    Targets: {type: array, items: {$ref: '#/components/schemas/Target'}}
