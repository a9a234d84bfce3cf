<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, so that importing it manages these artifacts and nothing else. -->
  <groupId>dev.flinkpipelines</groupId>
  <artifactId>flink-pipelines-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <description>The versions of all Flink Pipelines modules, and of the Jackson that they share.</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.flinkpipelines</groupId>
        <artifactId>flink-pipelines-api</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.flinkpipelines</groupId>
        <artifactId>flink-sink-delta</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.flinkpipelines</groupId>
        <artifactId>flink-sink-kafka</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.flinkpipelines</groupId>
        <artifactId>flink-sink-eventhubs</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.flinkpipelines</groupId>
        <artifactId>flink-sink-custom</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.flinkpipelines</groupId>
        <artifactId>flink-pipelines-sql</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>com.fasterxml.jackson</groupId>
        <artifactId>jackson-bom</artifactId>
        <version>2.23.1</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>
</project>
