<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.flinkpipelines</groupId>
    <artifactId>flink-pipelines-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../..</relativePath>
  </parent>

  <artifactId>flink-pipelines-sql-bundle</artifactId>
  <description>The SQL connector and all formats in one JAR, for Flink's lib folder.</description>

  <dependencies>
    <dependency>
      <groupId>dev.flinkpipelines</groupId>
      <artifactId>flink-pipelines-sql</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.flinkpipelines</groupId>
      <artifactId>flink-sink-delta</artifactId>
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
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <shadedArtifactAttached>true</shadedArtifactAttached>
              <shadedClassifierName>all</shadedClassifierName>
              <artifactSet>
                <!-- Flink has these. -->
                <excludes>
                  <exclude>org.slf4j:*</exclude>
                  <exclude>org.apache.commons:commons-lang3</exclude>
                  <exclude>org.xerial.snappy:*</exclude>
                  <exclude>at.yawk.lz4:*</exclude>
                </excludes>
              </artifactSet>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>META-INF/*.SF</exclude>
                    <exclude>META-INF/*.DSA</exclude>
                    <exclude>META-INF/*.RSA</exclude>
                    <exclude>**/module-info.class</exclude>
                  </excludes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ApacheNoticeResourceTransformer"/>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
