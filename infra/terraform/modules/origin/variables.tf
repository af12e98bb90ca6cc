variable "name" {
  description = "What everything here is named after."
  type        = string
  default     = "sayonce"

  validation {
    condition     = can(regex("^[a-z](-?[a-z0-9])+$", var.name)) && length(var.name) <= 24
    error_message = "Use up to 24 lower-case letters, digits and single hyphens, starting with a letter."
  }
}

variable "vpc" {
  description = "Subnets in at least two zones. The private ones need a way out, to the engines."
  type = object({
    id                 = string
    public_subnet_ids  = list(string)
    private_subnet_ids = list(string)
  })
}

variable "store" {
  description = "The storage module's output."
  type = object({
    url               = string
    region            = string
    origin_policy_arn = string
  })
}

variable "store_gb" {
  description = "store.max_gb."
  type        = number
  default     = 100
}

variable "certificate_arn" {
  description = "An issued ACM certificate for the name by which the edge calls the origin."
  type        = string
}

variable "image" {
  description = "An image built from this repository's Dockerfile, in ECR or a public registry."
  type        = string

  validation {
    condition     = can(regex(":[^/]+$", var.image)) && !endswith(var.image, ":latest")
    error_message = "Name a release by its tag or digest, so that an apply can roll it out and back."
  }
}

variable "config" {
  description = "The rest of sayonce.toml: engines, voices, defaults and keep. It must hold no secret."
  type        = string
  default     = ""

  validation {
    condition     = !can(regex("(?m)^\\s*\\[\\s*(server|store|cluster)\\s*\\]", var.config))
    error_message = "Leave out [server], [store] and [cluster]: this module writes them."
  }
}

variable "engine_ports" {
  description = "The ports that tasks may call besides 443. By default, those of each base_url in config. Set it if config is known only after apply."
  type        = set(number)
  default     = null
}

variable "secrets" {
  description = "Environment variables, each with the ARN of the Secrets Manager secret that is its value."
  type        = map(string)

  validation {
    condition     = contains(keys(var.secrets), "SAYONCE_SECRET")
    error_message = "The origin needs SAYONCE_SECRET."
  }

  validation {
    condition     = alltrue([for arn in var.secrets : can(regex("^arn:[^:]+:secretsmanager:", arn))])
    error_message = "Give each secret's ARN, never its value."
  }
}

variable "valkey_password" {
  description = "Sent to AWS only when valkey_password_version changes, and never kept in a plan or the state."
  type        = string
  sensitive   = true
  ephemeral   = true

  validation {
    condition     = can(regex("^[A-Za-z0-9]{16,128}$", var.valkey_password))
    error_message = "Use 16 to 128 letters and digits, such as the output of `openssl rand -hex 32`."
  }
}

variable "valkey_password_version" {
  description = "Raise it after changing the password."
  type        = number
  default     = 1
}

variable "valkey" {
  description = "With no replica, the origins work alone while the node is being replaced."
  type = object({
    node_type = optional(string, "cache.t4g.micro")
    version   = optional(string, "8.0")
    replicas  = optional(number, 1)
  })
  default = {}
}

variable "tasks" {
  description = "An origin is one Python process, so add tasks before CPU. Past 8, DNS shows Prometheus only some."
  type = object({
    min          = optional(number, 2)
    max          = optional(number, 8)
    cpu          = optional(number, 1024)
    memory_mb    = optional(number, 2048)
    architecture = optional(string, "X86_64")
    cpu_percent  = optional(number, 50)
  })
  default = {}

  validation {
    condition     = 1 <= var.tasks.min && var.tasks.min <= var.tasks.max
    error_message = "min must be from 1 to max."
  }
}

variable "drain_seconds" {
  description = "How long a task that is being stopped may go on with running replies."
  type        = number
  default     = 30

  validation {
    condition     = contains(range(37), var.drain_seconds)
    error_message = "Give whole seconds, up to 36: a stop has three such waits, and Fargate allows 120 s in all."
  }
}

variable "ingress_cidrs" {
  description = "Who may connect to the load balancer. The origin refuses whatever the edge did not sign."
  type        = set(string)
  default     = ["0.0.0.0/0"]
}

variable "alarm_topic_arns" {
  description = "SNS topics that hear when an alarm starts and ends."
  type        = list(string)
  default     = []
}

variable "log_days" {
  description = "How long CloudWatch keeps the logs."
  type        = number
  default     = 30
}
